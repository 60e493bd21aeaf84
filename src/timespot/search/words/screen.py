"""What is said, and what is written in the picture."""

from timespot.core.channels import SCREEN, SPEECH
from timespot.search.words.channel import WordChannel


class SpeechChannel(WordChannel):
    name = SPEECH
    nothing_here = "No speech has been heard here. If there is some, run: timespot index FOLDER"


class ScreenChannel(WordChannel):
    name = SCREEN
    pause = -0.5  # they must be on screen together
    nothing_here = "No text has been read here. To read it, run: timespot index FOLDER --channels picture,speech,screen"
