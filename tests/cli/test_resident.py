"""The resident process. Most of this runs on any machine, with a stand-in for the GPU."""

import json
import os
import random
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import arrays
import pytest
from batches import contents, wait_until
from image_files import scene
from oracle import to_pillow
from PIL import Image
from program import PATH, ROOT, gpu_count

STAND_IN = PATH.parent / "tests/unit/gpufilter_stand_in"
SHRINK = ["-r", "50%", "in.jpg"]


class Site:
    """A folder with an image, in which a program and its resident are alone."""

    def __init__(self, folder, program):
        self.folder, self.program = folder, program
        self.runtime = folder / "runtime"
        self.runtime.mkdir()
        self.sockets = self.runtime / f"gpufilter-{os.geteuid()}"
        self.environment = os.environ | {
            "XDG_RUNTIME_DIR": str(self.runtime),
            "STAND_IN": str(folder),
            "GPUFILTER_RESIDENT": "600",
            "GPUFILTER_DEVICE": "gpu",
        }
        to_pillow(scene(320, 240)).save(folder / "in.jpg")
        self.run("-d", "cpu", *SHRINK, "expected.jpg")

    def start(self, *arguments, program=None, env=None, **options):
        return subprocess.Popen(
            [program or self.program, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        printed = process.communicate(timeout=120)
        assert process.returncode == status, printed
        return printed

    def begin_call(self, *arguments, name="out.jpg", **options):
        return self.start(*arguments, "--report", "-", *SHRINK, name, **options)

    def end_call(self, process, name="out.jpg"):
        """Checks a call's output and silence, and says who did the work."""
        report, messages = process.communicate(timeout=120)
        assert (process.returncode, messages) == (0, "")
        assert (self.folder / name).read_bytes() == (self.folder / "expected.jpg").read_bytes()
        (self.folder / name).unlink()
        record = json.loads(report)
        return "resident" if record.get("resident") is True else record["device"]

    def call(self, *arguments, name="out.jpg", **options):
        return self.end_call(self.begin_call(*arguments, name=name, **options), name)

    def resident(self, **options):
        last = self.run("--list-devices", **options)[0].splitlines()[-1]
        return int(last.split()[-1]) if last.startswith("resident: process ") else None

    def tell(self, what):
        (self.folder / what).touch()

    def untell(self, what):
        (self.folder / what).unlink(missing_ok=True)

    def starts(self):
        return len((self.folder / "starts").read_bytes())

    def begin_stalled_call(self, *arguments):
        self.tell("stall")
        process = self.begin_call(*arguments)
        wait_until((self.folder / "stalled").exists)
        return process

    def leave(self):
        self.untell("stall")
        self.untell("slow")
        self.run("--resident-stop")


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture
def site(tmp_path):
    if not STAND_IN.exists():
        pytest.skip("the stand-in for a GPU is not built")
    site = Site(tmp_path, STAND_IN)
    yield site
    site.leave()


@pytest.fixture
def real_site(tmp_path):
    if gpu_count() == 0:
        pytest.skip("no GPU")
    site = Site(tmp_path, PATH)
    yield site
    site.leave()


@pytest.fixture(params=["site", pytest.param("real_site", marks=pytest.mark.gpu)])
def each_site(request):
    return request.getfixturevalue(request.param)


def test_it_is_off_unless_asked_for(site):
    assert site.call(env={"GPUFILTER_RESIDENT": ""}) == "gpu:0"
    assert site.call("--resident", "0") == "gpu:0"
    assert site.call("-d", "cpu") == "cpu"
    site.run("--dry-run", *SHRINK, "out.jpg")
    assert not site.sockets.exists()
    assert site.call("--resident", "600", env={"GPUFILTER_RESIDENT": "0"}) == "resident"


@pytest.mark.parametrize("seconds", ["-1", "soon", "1e9"])
def test_a_bad_time_is_a_usage_error(gpufilter, seconds):
    assert "--resident" in gpufilter("--resident", seconds, "a", "b", status=2).stderr
    done = gpufilter("a", "b", env={"GPUFILTER_RESIDENT": seconds}, status=2)
    assert "GPUFILTER_RESIDENT" in done.stderr


def test_it_starts_once_and_stops_when_told(each_site):
    assert each_site.resident() is None
    assert each_site.run("--resident-stop") == ("", "")
    assert each_site.call() == "resident"
    resident = each_site.resident()
    assert each_site.call() == each_site.call("-d", "gpu:0") == "resident"
    assert each_site.resident() == resident
    assert each_site.run("--resident-stop") == ("", "")
    assert not is_running(resident)
    assert list(each_site.sockets.iterdir()) == []


def make_mixed_inputs(folder):
    folder.mkdir()
    photo = to_pillow(scene(640, 400))
    photo.save(folder / "plain.jpg")
    photo.save(folder / "progressive.jpg", progressive=True)
    photo.convert("L").save(folder / "grey.jpg")
    to_pillow(arrays.noise(900, 700)).save(folder / "large.jpg", quality=100)
    to_pillow(scene(333, 77, 4)).save(folder / "alpha.png")
    (folder / "deep.pam").write_bytes(arrays.encode(arrays.noise(301, 555, 3, "uint16")))
    plain = (folder / "plain.jpg").read_bytes()
    (folder / "cut.jpg").write_bytes(plain[:-2000] + plain[-2:])
    (folder / "cut.png").write_bytes((folder / "alpha.png").read_bytes()[:-500])
    (folder / "text.png").write_text("no image")


@pytest.mark.parametrize(
    "options",
    [
        "-r 30%,100x100 -m pad -s 1 -o OUT/{stem}-{size}.{ext}.jpg",
        "-k 1,2;3,4 --rotate 90 --tolerant -j1 -o OUT/{stem}.{ext}.png",
        "-q 100 --subsampling 444 --metadata all -o OUT/{stem}.{ext}.jpg",
        "--trim --normalize --median 3 -r 50% -o OUT/{stem}.{ext}.jpg",
        "-c 4:3 --erode disk:2 --dilate 5x3 --bilateral 1,30 --rotate 7 -o OUT/{stem}.{ext}.png",
        "--straighten -3 --levels 5%,90%,1.2 --invert --margin 3 -o OUT/{stem}.{ext}.jpg",
        "--overlay in/alpha.png --overlay-width 50% --threshold 40% -o OUT/{stem}.{ext}.png",
        "--depth float --normalize=2% --trim=30% -o OUT/{stem}.{ext}-{w}.npy",
    ],
)
@pytest.mark.parametrize("alone", [False, True], ids=["batch", "loop"])
def test_outputs_and_messages_are_those_of_the_cpu(each_site, options, alone):
    make_mixed_inputs(each_site.folder / "in")
    names = sorted(f"in/{path.name}" for path in (each_site.folder / "in").iterdir())
    outcomes = {}
    for device in "cpu", "gpu":
        arguments = ["-d", device, "--report", "-", *options.replace("OUT", device).split()]
        calls = [each_site.start(*arguments, *some) for some in (zip(names) if alone else [names])]
        printed = [call.communicate(timeout=120) for call in calls]
        records = [json.loads(line) for report, _ in printed for line in report.splitlines()]
        done = [record for record in records if record["status"] == "ok"]
        assert {record.get("resident") for record in done} == {True if device == "gpu" else None}
        outcomes[device] = (
            [call.returncode for call in calls],
            sorted(line for _, messages in printed for line in messages.splitlines()),
            contents(each_site.folder / device),
        )
    assert outcomes["gpu"] == outcomes["cpu"]


@pytest.mark.gpu
def test_a_real_gpu_decodes_there_and_is_timed(real_site):
    report, table = real_site.run("--report", "-", "--time", *SHRINK, "out.jpg")
    record = json.loads(report)
    assert (record["resident"], record["decoder"]) == (True, "cuda")
    assert record["ms"]["filter"] > 0
    assert "resize lanczos" in table


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["alpha.png", "progressive.jpg"])
def test_a_lone_file_that_a_gpu_reads_slowly_is_decoded_by_the_caller(real_site, name):
    make_mixed_inputs(real_site.folder / "in")
    for others, on_gpu in ([], False), (["in/plain.jpg"], True):
        report, _ = real_site.run("--report", "-", "-t", "made", f"in/{name}", *others)
        records = [json.loads(line) for line in report.splitlines()]
        assert {(r["resident"], r["decoder"] == "cuda") for r in records} == {(True, on_gpu)}


def test_64_first_calls_share_one_resident(each_site):
    calls = [each_site.begin_call(name=f"{number}.jpg") for number in range(64)]
    workers = [each_site.end_call(call, f"{number}.jpg") for number, call in enumerate(calls)]
    assert workers.count("resident") > 32  # on a crowded machine, some may tire of waiting
    assert each_site.program != STAND_IN or each_site.starts() == 1


def test_auto_works_on_the_cpu_until_the_resident_is_up(site):
    site.tell("slow")
    assert site.call("-d", "auto") == site.call("-d", "auto") == "cpu"
    waiting = site.begin_call(name="waiting.jpg")
    time.sleep(0.3)
    assert waiting.poll() is None
    site.untell("slow")
    assert site.end_call(waiting, "waiting.jpg") == "resident"
    wait_until(lambda: site.call("-d", "auto") == "resident")
    assert site.starts() == 1


def test_auto_keeps_work_that_the_resident_would_slow_down(site):
    site.call()
    site.run("-d", "cpu", "in.jpg", "in.ppm")
    report, _ = site.run("-d", "auto", "--report", "-", "--flip", "h", "in.ppm", "out.ppm")
    assert json.loads(report)["device"] == "cpu"


def test_it_holds_nothing_of_the_call_that_started_it(site):
    """Each of the three pipes would keep its reader waiting for ten minutes."""
    script = 'a=$("$0" -r 50% in.jpg a.jpg 7>&1) && "$0" --resident-stop && "$0" in.jpg 2>&1 | cat'
    command = ["sh", "-c", script, site.program]
    done = subprocess.run(
        command, cwd=site.folder, env=site.environment, capture_output=True, timeout=60, check=True
    )
    assert done.stdout.startswith(b"\xff\xd8")
    resident = site.resident()
    assert os.readlink(f"/proc/{resident}/cwd") == "/"
    assert os.getsid(resident) == resident
    wait_until(lambda: holds_only_its_own(resident, site))


def holds_only_its_own(resident, site):
    own = ("/dev/null", "socket:", "anon_inode:", str(site.sockets))
    try:
        held = [os.readlink(link) for link in Path(f"/proc/{resident}/fd").iterdir()]
    except FileNotFoundError:
        return False
    return all(name.startswith(own) for name in held)


def test_it_listens_only_in_a_private_folder(site):
    site.call()
    assert site.sockets.stat().st_mode & 0o777 == 0o700
    resident = site.resident()
    listening = {
        f"socket:[{fields[6]}]"
        for fields in map(str.split, Path("/proc/net/unix").read_text().splitlines()[1:])
        if fields[3] == "00010000" and not fields[-1].startswith("@")
    }

    def sockets():
        links = [link for link in Path(f"/proc/{resident}/fd").iterdir() if link.is_socket()]
        return {str(link.resolve()).rpartition("/")[2] for link in links}

    wait_until(lambda: len(sockets()) == 1)
    assert sockets() <= listening


@pytest.mark.parametrize("flaw", ["open", "link", "foreign"])
def test_a_folder_that_others_could_enter_is_not_used(site, flaw):
    folder = site.folder / "elsewhere" if flaw == "link" else site.sockets
    folder.mkdir(0o700)
    if flaw == "open":
        folder.chmod(0o770)
    elif flaw == "link":
        site.sockets.symlink_to(folder)
    elif os.geteuid() == 0:
        os.chown(folder, 65534, 65534)
    else:
        pytest.skip("only root can give a folder away")
    assert site.call() == "gpu:0"
    assert list(folder.iterdir()) == []


def test_other_visible_gpus_get_another_resident(site):
    other = {"CUDA_VISIBLE_DEVICES": "0,1"}
    assert site.call() == site.call(env=other) == "resident"
    assert site.resident() != site.resident(env=other)
    site.run("--resident-stop", env=other)
    assert site.resident() is not None


def test_a_call_survives_its_resident_being_killed(site):
    call = site.begin_stalled_call()
    resident = site.resident()
    os.kill(resident, signal.SIGKILL)
    assert site.end_call(call) == "gpu:0"
    site.untell("stall")
    wait_until(lambda: not is_running(resident))
    assert any(path.is_socket() for path in site.sockets.iterdir())  # a stale one
    assert site.call() == "resident"


def test_a_batch_survives_its_resident_being_killed(site):
    for number in range(40):
        shutil.copy(site.folder / "in.jpg", site.folder / f"{number}.jpeg")
    site.tell("stall")
    batch = site.start("-j4", "-r", "50%", "-t", "out", *(f"{n}.jpeg" for n in range(40)))
    wait_until((site.folder / "stalled").exists)
    os.kill(site.resident(), signal.SIGKILL)
    assert (batch.communicate(timeout=120), batch.returncode) == (("", ""), 0)
    expected = (site.folder / "expected.jpg").read_bytes()
    assert list(contents(site.folder / "out").values()) == [expected] * 40


def test_calls_survive_a_stopped_resident(site):
    call = site.begin_stalled_call()
    resident = site.resident()
    os.kill(resident, signal.SIGSTOP)
    later = site.begin_call(name="later.jpg")
    assert site.call("-d", "auto", name="auto.jpg") == "cpu"
    assert site.end_call(call) == site.end_call(later, "later.jpg") == "gpu:0"
    site.run("--resident-stop")
    assert not is_running(resident)


def test_a_new_build_gets_its_own_resident_while_the_old_call_ends(site):
    site.program = shutil.copy(STAND_IN, site.folder / "program")
    os.link(site.program, site.folder / "old")
    call = site.begin_stalled_call()
    old = site.resident()
    os.replace(shutil.copy(STAND_IN, site.folder / "new"), site.program)
    site.untell("stall")
    assert site.call(name="new.jpg") == site.end_call(call) == "resident"
    assert site.resident() not in (old, None)
    site.run("--resident-stop", program=site.folder / "old")
    assert not is_running(old)


def test_stopping_lets_work_in_hand_end(site):
    call = site.begin_stalled_call()
    stop = site.start("--resident-stop")
    time.sleep(0.3)
    assert stop.poll() is None
    site.untell("stall")
    assert site.end_call(call) == "resident"
    assert (stop.communicate(timeout=60), stop.returncode) == (("", ""), 0)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_caller_that_dies_costs_the_others_nothing(site, number):
    doomed = site.begin_stalled_call()
    resident = site.resident()
    other = site.begin_call(name="other.jpg")
    doomed.send_signal(number)
    doomed.communicate(timeout=60)
    site.untell("stall")
    assert site.end_call(other, "other.jpg") == "resident"
    assert not (site.folder / "out.jpg").exists()
    assert site.resident() == resident


def test_nonsense_costs_the_others_nothing(site, monkeypatch):
    site.call()
    resident = site.resident()
    monkeypatch.chdir(site.sockets)
    (name,) = (path.name for path in site.sockets.iterdir() if path.is_socket())
    with socket.socket(socket.AF_UNIX) as silent:
        silent.connect(name)
        for seed in range(50):
            with socket.socket(socket.AF_UNIX) as noisy:
                noisy.connect(name)
                noisy.send(random.Random(seed).randbytes(seed * 9))
        assert site.call() == "resident"
    assert site.resident() == resident


def test_after_a_gpu_failure_the_next_call_gets_a_new_resident(site):
    site.call()
    resident = site.resident()
    site.tell("fail")
    assert site.call() == "gpu:0"
    wait_until(lambda: not is_running(resident))
    site.untell("fail")
    assert site.call() == "resident"


def test_without_a_gpu_a_call_says_what_it_would_have_said(site):
    site.tell("absent")
    expected = site.run("--resident", "0", *SHRINK, "out.jpg", status=3)
    assert site.run(*SHRINK, "out.jpg", status=3) == expected
    assert site.call("-d", "auto") == "cpu"
    resident = site.resident()
    wait_until(lambda: not is_running(resident), 60)


def test_it_ends_after_its_last_work_and_not_before(site):
    site.environment["GPUFILTER_RESIDENT"] = "0.3"
    call = site.begin_stalled_call()
    resident = site.resident()
    time.sleep(0.6)
    site.untell("stall")
    assert site.end_call(call) == "resident"
    wait_until(lambda: not is_running(resident), 60)
    assert list(site.sockets.iterdir()) == []


def test_calls_may_race_its_end(site):
    site.environment["GPUFILTER_RESIDENT"] = "0.02"

    def call_now_and_then(number):
        for pause in random.Random(number).choices(range(80), k=20):
            time.sleep(pause / 1000)
            assert site.call(name=f"{number}.jpg") in ("resident", "gpu:0")

    with ThreadPoolExecutor() as threads:
        list(threads.map(call_now_and_then, range(2)))
    assert site.starts() > 1


def test_the_sample_loop(site):
    environment = site.environment | {"GPUFILTER": str(site.program), "GPUFILTER_RESIDENT": ""}
    command = [ROOT / "samples/loop", "small", "in.jpg", "./expected.jpg"]
    subprocess.run(command, cwd=site.folder, env=environment, timeout=120, check=True)
    sizes = {path.name: Image.open(path).size for path in (site.folder / "small").iterdir()}
    assert sizes == {"in.jpg": (1024, 768), "expected.jpg": (1024, 768)}
    assert site.starts() == 1
