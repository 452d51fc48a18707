"""The kinds of input class in benchmarks.yaml."""

from typing import ClassVar, Literal

from spbench._util.structs import Model


class Recipe(Model, frozen=True, kw_only=True):
    params: dict[str, int | float | str] = {}  # These replace the application's defaults.
    download: str | None = None

    # A recipe with a member makes a folder, whose member is the input. Other recipes make a file.
    member: ClassVar[str] = ""
    needs_video_tool: ClassVar[bool] = False

    def describe(self, origin: str) -> str:
        """What the class is, for `list-inputs`. `origin` is the title of its download."""
        raise NotImplementedError


class Counted(Recipe, frozen=True, tag="counted"):
    items: int

    def describe(self, origin: str) -> str:
        return f"{self.items:,} items, made during the run"


class Registered(Recipe, frozen=True, tag="registered"):
    """A file or folder of the user's, under an id."""

    path: str
    md5: str | None = None  # This is the MD5 of the right output.

    def describe(self, origin: str) -> str:
        return self.path


class Text(Recipe, frozen=True, tag="generated"):
    generate: Literal["text"]
    bytes: int

    def describe(self, origin: str) -> str:
        return "generated text"


class Dump(Recipe, frozen=True, tag="downloaded"):
    bytes: int  # This is the size of one copy.
    copies: int

    def describe(self, origin: str) -> str:
        return origin + (f", repeated {self.copies} times" if self.copies > 1 else "")


class Film(Recipe, frozen=True):
    frames: int

    member = "video.mp4"
    needs_video_tool = True


class Roads(Film, frozen=True, tag="roads"):
    size: tuple[int, int]
    judged: bool = True  # -test-result checks where the borders of the lane were found.

    def describe(self, origin: str) -> str:
        return f"{self.frames} frames of a generated road, at {self.size[0]}x{self.size[1]}"


class Faces(Film, frozen=True, tag="faces"):
    def describe(self, origin: str) -> str:
        return f"{self.frames} frames of generated faces"


class Footage(Film, frozen=True, tag="video"):
    rate: int
    size: tuple[int, int]
    clips: tuple[str, ...] = ()  # If none is named, all of the download's clips are used.

    def describe(self, origin: str) -> str:
        length = f"{self.frames / self.rate:g} s ({self.frames:,} frames)"
        return f"{length} of {origin}, at {self.size[0]}x{self.size[1]}"


class Album(Recipe, frozen=True):
    member = "photos"


class Portraits(Album, frozen=True, tag="portraits"):
    def describe(self, origin: str) -> str:
        return "generated portraits"


class Stills(Album, frozen=True, tag="stills"):
    every: int
    size: tuple[int, int]
    people: dict[str, str]  # Each person has one clip.
    leave_out: tuple[str, ...] = ()

    needs_video_tool = True

    def describe(self, origin: str) -> str:
        return f"one frame in {self.every} of each person's first clip, from {origin}"


class Collages(Album, frozen=True, tag="collages"):
    photos: int

    def describe(self, origin: str) -> str:
        return f"{self.photos} generated collages"


class CollageQueries(Album, frozen=True, tag="collage-queries"):
    photos: int

    def describe(self, origin: str) -> str:
        return f"{self.photos} altered copies of generated collages"


class Photos(Album, frozen=True, tag="photos"):
    under: str
    photos: int

    def describe(self, origin: str) -> str:
        return f"{self.photos:,} {origin}, from its {self.under} set"


class Traffic(Recipe, frozen=True, tag="traffic"):
    packets: int
    answers: Literal["protocols", "signatures"]

    member = "traffic.pcap"

    def describe(self, origin: str) -> str:
        return f"{self.packets:,} packets of generated HTTP, DNS, SSH and NTP"


class Capture(Recipe, frozen=True, tag="capture"):
    file: str

    def describe(self, origin: str) -> str:
        return origin


class Signatures(Recipe, frozen=True, tag="signatures"):
    count: int

    def describe(self, origin: str) -> str:
        return f"{self.count:,} seeded random strings of 16 to 32 bytes"


class Posts(Recipe, frozen=True, tag="posts"):
    posts: int = 0  # This many posts are drawn. With 0, each post is used once.

    def describe(self, origin: str) -> str:
        drawn = f"{self.posts:,} posts in changing moods, drawn from " * bool(self.posts)
        return drawn + (origin or "generated text")


class Lexicon(Recipe, frozen=True, tag="lexicon"):
    def describe(self, origin: str) -> str:
        return origin or "generated values for generated words"


AnyRecipe = (
    Counted
    | Registered
    | Text
    | Dump
    | Roads
    | Faces
    | Footage
    | Portraits
    | Stills
    | Collages
    | CollageQueries
    | Photos
    | Traffic
    | Capture
    | Signatures
    | Posts
    | Lexicon
)
