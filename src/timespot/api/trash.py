"""What has been deleted, and can be had back."""

from timespot.core.arguments import public_class
from timespot.index.restoring import undelete
from timespot.search import Searcher
from timespot.store.folder import LibraryFolder
from timespot.store.trash import Deleted


@public_class
class Trash:
    """The notes, kept moments, collections and lists of steps deleted in the last 30 days, as `Library.trash`.

    `Library.forget` erases what it holds of those videos. It is in no backup.

    Example:
        >>> note = library.add_note("day one", "I put down the mug", 6, 11)
        >>> library.remove_note(note.id)
        >>> library.trash.restore(library.trash.all()[0].id)
        >>> library.remove_note(note.id)
        >>> library.trash.empty()
    """

    def __init__(self, folder: LibraryFolder, searcher: Searcher) -> None:
        self._folder, self._searcher = folder, searcher

    def all(self) -> list[Deleted]:
        """The latest first."""
        return self._folder.trash.all()

    def restore(self, item: str) -> None:
        """Put back the one with that id, as it was. If its footage has been replaced by a copy, it goes to that."""
        undelete(self._folder, item)
        self._searcher.prepare_notes()

    def empty(self) -> None:
        """Erase it all now."""
        self._folder.trash.empty()
