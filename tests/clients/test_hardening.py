import re
import subprocess

import pytest
from harness import BUILD


@pytest.mark.parametrize("program", ["", "-ranking", "-scheduler", "-feed"])
def test_a_release_build_is_hardened(program):
    path = BUILD / f"bin/rankfeed{program}"
    elf = subprocess.check_output(["readelf", "-Wld", "--dyn-syms", path], text=True)
    for sign in ("GNU_RELRO", "NOW PIE", "__stack_chk_fail", r"printf_chk", r"GNU_STACK.* RW "):
        assert re.search(sign, elf), sign
