"""What is written in the picture: slides, screens, labels and signs."""

from timespot.channels.screen_reading import ScreenExtractor
from timespot.channels.words.channel import WordChannel
from timespot.store.folder import SCREEN


class ScreenChannel(WordChannel):
    name, extractor, by_default = SCREEN, ScreenExtractor, False
    pause = -0.5  # they must be on screen together
    nothing_here = "No text has been read here. To read it, run: timespot index FOLDER --channels picture,speech,screen"
