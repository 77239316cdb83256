"""Select piglit's buffer, draw, compute, image and sync tests from its own test lists, and run them."""
import ast
import gzip
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from support import Run, glsan, run

FOLDER = next(Path("/usr/lib").glob("*/piglit"), Path("/usr/lib/piglit"))
TIMEOUT = 20  # seconds
TOO_SLOW = re.compile("local-id-explosion|max-varyings|gettextureimage-formats|image_load_store@semantics")
PER_PROGRAM = 12  # of a program that is listed with many arguments, this many are spread over the list

# Matched against the names of the tests in each list. egl_khr_fence_sync is left out: it crashes in about
# a third of its runs, with glsan or without.
SELECTION = {
    "opengl": r"""
        @(amd_pinned_memory | arb_(buffer_storage|clear_buffer_object|copy_buffer|invalidate_subdata|sparse_buffer)
        | arb_(map|pixel|query|texture|uniform|vertex|shader_storage)_buffer_\w+ | \w+_direct_state_access
        | \w+_(base_instance|draw_elements_base_vertex|draw_indirect|draw_instanced|instanced_arrays)
        | arb_(indirect_parameters|shader_draw_parameters|compute_shader|shader_atomic_counters|robustness)
        | arb_(separate_shader_objects|get_texture_sub_image|vertex_type_\w+|half_float_vertex|vertex_attrib_64bit)
        | \w+_(transform_feedback\w*|vertex_array_\w+|timer_query|occlusion_query\w*|primitive_restart)
        | \w+_shader_image_\w+ | arb_compute_variable_group_size | arb_vertex_attrib_binding
        | arb_sync | egl_khr_wait_sync | nv_conditional_render | khr_debug | !opengl\ 4\.\d)@
        | vbo | pbo | bufferstorage | buffer-object | @draw-(elements|vertices|batch|instanced) | multidraw
        | @(draw|getteximage|readpixels)\S*-(range|sync) | primitive-restart | glx-multi(thread|-context)
        | draw-?(arrays|elements|range) | draw-sync | array-stride | varray | vao | atomic
        | ^object\ namespace\ pollution@buffer""",
    "shader": r"""
        @(arb_shader_storage_buffer_object|arb_uniform_buffer_object|arb_compute_shader|arb_shader_atomic_counters
        | arb_draw_instanced|arb_instanced_arrays|arb_texture_buffer_object)@execution@ | @arb_gl_spirv@execution@(ubo|ssbo)@
        | atomic | compute | image_load | ssbo | ^shaders@vbo""",
}
UNLISTED = ["arb_robustness_draw-vbo-bounds"]  # installed, but in none of the lists

# With MESA_DEBUG set, Mesa prints each GL error that it raises.
ENVIRONMENT = {"MESA_DEBUG": "1", "PIGLIT_SOURCE_DIR": str(FOLDER), "PIGLIT_PLATFORM": "mixed_glx_egl",
               "LIBGL_ALWAYS_SOFTWARE": "1"}


@dataclass(frozen=True)
class Test:
    name: str
    command: tuple[str, ...]

    def run(self, checked: bool) -> Run | None:
        """None after a timeout."""
        arguments = {"env": ENVIRONMENT, "cwd": FOLDER, "timeout": TIMEOUT * (5 if checked else 1)}
        try:
            if checked:
                return glsan(*self.command, options=["--fail-on", "never", "--allow-no-gl"], **arguments)
            return run(*self.command, **arguments)
        except subprocess.TimeoutExpired:
            return None


def select() -> list[Test]:
    programs: dict[str, list[Test]] = defaultdict(list)
    for listing, pattern in SELECTION.items():
        wanted = re.compile(pattern, re.VERBOSE)
        with gzip.open(FOLDER / "tests" / f"{listing}.xml.gz") as file:
            for element in ElementTree.parse(file).getroot():
                name = element.attrib["name"]
                if not wanted.search(name) or TOO_SLOW.search(name):
                    continue
                options = {option.attrib["name"]: option.attrib["value"] for option in element.findall("option")}
                program, *arguments = ast.literal_eval(options["command"])
                flags = ["-auto"] + ["-fbo"] * (options["run_concurrent"] == "True")
                if (FOLDER / "bin" / program).exists():
                    key = program if listing == "opengl" else name
                    programs[key].append(Test(name, (str(FOLDER / "bin" / program), *arguments, *flags)))
    for program in UNLISTED:
        programs[program].append(Test(program, (str(FOLDER / "bin" / program), "-auto")))
    return [test for tests in programs.values() for test in tests[::1 + (len(tests) - 1) // PER_PROGRAM]]


def results(outcome: Run) -> list[str]:
    """The result of the test and of each subtest."""
    return re.findall(r"^PIGLIT: (\{\"(?:result|subtest).*)", outcome.stdout, re.MULTILINE)


def driver_errors(outcome: Run) -> list[str]:
    """As "GL_INVALID_VALUE in glMapBufferRange(offset -1 < 0)"."""
    return re.findall(r"^Mesa: User error: (.*)", outcome.stderr, re.MULTILINE)
