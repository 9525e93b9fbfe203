"""Makes a project's virtual environment. Arguments: an action, the environment's folder, and version specifiers."""
import glob, operator, os, re, shutil, subprocess, sys, zipfile

action, venv, wanted = sys.argv[1], sys.argv[2], sys.argv[3:]
python = venv + "/bin/python"


def output(*command):
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, universal_newlines=True).strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def ask(interpreter, expression):
    return output(interpreter, "-E", "-c", "import os, sys, sysconfig; print(%s)" % expression)


def numbers(text):
    return tuple(map(int, re.findall(r"\d+", text)))


def fits(version, specifier):
    compare = {"<": operator.lt, "<=": operator.le, ">": operator.ge, ">=": operator.ge, "!=": operator.ne}
    for sign, text in re.findall(r"([<>=!~^]*)\s*(\d+(?:\.\d+)*)", specifier):
        bound = numbers(text)
        if sign in ("^", "~", "~="):
            same = {"^": 1, "~": 2, "~=": len(bound) - 1}[sign]
            if version < bound or version[:same] != bound[:same]:
                return False
        elif not compare.get(sign, operator.eq)(version[: len(bound)], bound):
            return False
    return bool(version)


def installed():
    """Yields this interpreter, then the others, the newest first."""
    yield sys.executable
    found = []
    for folder in os.get_exec_path():
        # A version manager's shims run only the versions that are selected.
        pattern = "/../versions/*/bin/python3.*" if folder.endswith("/shims") else "/python3.*"
        found += glob.glob(folder + pattern)
    found = [name for name in found if re.search(r"/python3\.\d+$", name) and not name.startswith(venv)]
    yield from sorted(map(os.path.realpath, found), key=lambda name: numbers(os.path.basename(name)), reverse=True)


def find(specifier):
    for name in installed():
        version = sys.version_info[:3] if name == sys.executable else numbers(ask(name, "sys.version_info[:3]"))
        if any(fits(version, choice) for choice in specifier.split("||")):
            return name
    output("uv", "python", "install", "--no-bin", specifier)
    return output("uv", "python", "find", "--no-project", specifier)


def choose():
    best = find(wanted[0]) if wanted else sys.executable
    if best:
        return best
    print("Python %s is not installed, and could not be fetched" % wanted[0])
    other = next(filter(None, map(find, wanted[1:])), sys.executable)
    with open(os.environ.get("HANDOFF_FALLBACK_NOTE", os.devnull), "w") as file:
        file.write("UV_PYTHON=" + other)
    return other


def site():
    return ask(python, "sysconfig.get_path('purelib')")


def script(module, name):
    with open(venv + "/bin/" + name, "w") as file:
        file.write('#!/bin/sh\nexec "$(dirname "$0")/python" -m %s "$@"\n' % module)
    os.chmod(file.name, 0o755)


def create(interpreter):
    subprocess.check_call([interpreter, "-m", "venv", "--without-pip", venv])
    with open(venv + "/.gitignore", "w") as file:
        file.write("*\n")  # so that linters and builds pass it over
    # ensurepip takes seconds to unpack these, and Debian ships it apart.
    bundled = ask(interpreter, "os.path.dirname(os.__file__)") + "/ensurepip/_bundled"
    wheels = glob.glob(bundled + "/*.whl") or glob.glob("/usr/share/python-wheels/*.whl")
    # The interpreter's own pip is already compiled, which saves seconds more.
    packages, own = site(), ask(interpreter, "sysconfig.get_path('purelib')")
    compiled = glob.glob(own + "/pip") + glob.glob(own + "/pip-*.dist-info")
    for folder in compiled:
        shutil.copytree(folder, os.path.join(packages, os.path.basename(folder)))
    for wheel in wheels:
        if not (compiled and os.path.basename(wheel).startswith("pip-")):
            zipfile.ZipFile(wheel).extractall(packages)
    if not wheels and not compiled:
        subprocess.call([python, "-m", "ensurepip"])
    script("pip", "pip")
    script("pip", "pip3")


def borrow():
    """Adds the machine's packages, after the environment's own."""
    owners = [os.path.realpath(python), sys.executable]
    pytest = shutil.which("pytest")
    if pytest:
        with open(pytest, errors="replace") as file:
            owners += re.findall(r"^#!(/\S*python[\d.]*)", file.readline())
    folders = [ask(owner, "'\\n'.join(p for p in sys.path if p.endswith('-packages'))") for owner in owners]
    with open(site() + "/zz-machine.pth", "w") as file:
        file.write("\n".join(folders) + "\n")
    other = os.path.realpath(python) != os.path.realpath(sys.executable)
    if other and pytest and not os.path.exists(venv + "/bin/pytest"):
        script("pytest", "pytest")  # the machine's would run under another version


if action == "borrow":
    borrow()
elif action == "create" and not os.path.exists(python):
    create(choose())
elif action == "switch":
    interpreter = choose()
    if interpreter != sys.executable:
        create(interpreter)
        borrow()
