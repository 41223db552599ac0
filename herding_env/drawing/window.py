"""The window of `render_mode="human"` and `herding play`. Its tkinter comes with Python."""

import io
import time

from PIL import Image

from herding_env.drawing.palette import LIGHT
from herding_env.errors import HerdingError


class DisplayError(HerdingError, RuntimeError):
    """No window can be opened here."""


class Window:
    """Shows frames, no faster than `fps`. Once it is closed, as Esc does, the env runs on unseen.

    `purpose` is what needs the window, for the error if there can be none.
    """

    def __init__(self, title: str, fps: float, purpose: str = "render_mode='human'") -> None:
        advice = "render_mode='rgb_array' and `herding simulate` need none"
        try:
            import tkinter
        except ImportError as error:
            raise DisplayError(f"{purpose} needs tkinter ({error}); {advice}") from None
        try:
            self._root = tkinter.Tk()
        except tkinter.TclError as error:
            raise DisplayError(f"{purpose} needs a display ({error}); {advice}") from None
        self._root.title(title)
        self._root.resizable(width=False, height=False)
        self._root.protocol("WM_DELETE_WINDOW", self.close)
        self._root.bind("<Escape>", lambda _: self.close())
        self._root.bind("<Button-1>", self._note_click)
        self._picture = tkinter.PhotoImage(master=self._root)
        self._frame = tkinter.Label(self._root, image=self._picture, borderwidth=0)
        self._frame.pack()
        self._message = tkinter.Label(self._root, font="TkFixedFont", bg=LIGHT.page, fg=LIGHT.ink)
        self._due, self._was_clicked = 0.0, False
        self.fps, self.is_open = fps, True

    def show(self, frame: Image.Image) -> None:
        if not self.is_open:
            return
        pixels = io.BytesIO()
        frame.save(pixels, "ppm")
        time.sleep(max(0.0, self._due - time.monotonic()))
        self._due = time.monotonic() + 1 / self.fps
        self._picture.configure(data=pixels.getvalue(), format="ppm")
        self._root.update()

    def pointer(self) -> tuple[int, int]:
        """The mouse's place in pixels from the frame's top left, even if it is outside."""
        x, y = self._frame.winfo_pointerxy()
        return x - self._frame.winfo_rootx(), y - self._frame.winfo_rooty()

    def say(self, text: str, *, covers: bool = False) -> None:
        """Shows `text` at the top of the frame or, if it `covers` it, in its middle."""
        if self.is_open:
            self._message.configure(text=text, padx=14, pady=14 if covers else 5)
            self._message.place(relx=0.5, rely=0.5 * covers, anchor="center" if covers else "n")
            self._root.update()

    def wait_for_click(self, text: str, *, covers: bool = False) -> None:
        """Says `text`, and returns at the next click, or when the window is closed."""
        self.say(text, covers=covers)
        self._was_clicked = False
        while self.is_open and not self._was_clicked:
            time.sleep(1 / 60)  # Unlike tkinter's own wait, this lets Ctrl-C through.
            self._root.update()

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._root.destroy()

    def _note_click(self, _event: object) -> None:
        self._was_clicked = True
