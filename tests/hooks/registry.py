"""Khronos's gl.xml, and which of its entry points concern buffers or prove that commands are complete."""
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

PATH = Path("/usr/share/khronos-api/gl.xml")

# Framebuffers, renderbuffers and colour buffers are not buffer objects.
OTHER_BUFFERS = re.compile(r"DrawBuffer|ReadBuffer|ClearBuffer(f|i|ui)|SelectBuffer|^glFeedbackBuffer")
COMMAND_NAME = re.compile(r"Buffer|^gl(Multi|MultiMode)?Draw(?!Tex|VkImage)|^glDispatch|^glArrayElement"
                          r"|^gl(?!Get).*Pointer|^glInterleavedArrays|^glGetQueryObject|^glFinish|Fence|Semaphore"
                          r"|Resident")
# Pointers that become offsets while a pixel buffer is bound.
PIXEL_NAME = re.compile(r"(Tex|Texture)(Sub)?Image([1-4]D|$|ARB|EXT)|Pixels|^glBitmap|PolygonStipple|PixelMap"
                        r"|Color(Sub)?Table(EXT|SGI|ARB)?$|(Convolution|Separable)Filter"
                        r"|^glGetn?(Histogram|Minmax)(EXT|ARB)?$")


@dataclass
class Command:
    name: str
    result: str
    parameters: list[str]  # their types
    family: str  # the name that it is an alias of, or its own
    relevant: bool


def type_of(element: ElementTree.Element) -> str:
    return "".join(element.itertext()).rpartition(element.findtext("name"))[0]


def is_relevant(name: str, parameters: list[ElementTree.Element]) -> bool:
    if any(each.get("class") in ("buffer", "sync") or each.findtext("ptype") == "GLsync" for each in parameters):
        return True
    if PIXEL_NAME.search(name) and not name.startswith("glClear"):
        return any("*" in type_of(each) for each in parameters)
    return bool(COMMAND_NAME.search(name) and not OTHER_BUFFERS.search(name))


def load() -> dict[str, Command]:
    commands = {}
    for element in ElementTree.parse(PATH).iterfind("commands/command"):
        name, parameters, alias = element.findtext("proto/name"), element.findall("param"), element.find("alias")
        commands[name] = Command(name, type_of(element.find("proto")), [type_of(each) for each in parameters],
                                 name if alias is None else alias.get("name"), is_relevant(name, parameters))
    return commands
