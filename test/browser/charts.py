"""The page's script, in headless Chromium. Not named test_*, so that the default suite needs no browser."""

import json
import shutil

import pytest
from harness import BUILD, ROOT, require, run, traced
from harness.pages import output, parse_html

OFFLINE = ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
WATCH = "<script>const errors = []; addEventListener('error', event => errors.push(event.message));</script>"
PROBE = """<script>
const canvas = document.querySelector(".timeline canvas"), box = canvas.getBoundingClientRect();
canvas.setPointerCapture = () => {};
const point = (type, x, y) => canvas.dispatchEvent(new PointerEvent(type, {clientX: box.x + x, clientY: box.y + y}));
const press = label => [...document.querySelectorAll("button")].find(button => button.textContent === label).click();

function pixelsOf(name, canvas) {
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const wanted = parseInt(colour(name).slice(1), 16);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) count += (data[at] << 16 | data[at + 1] << 8 | data[at + 2]) === wanted;
    return count;
}

function tips() {
    const seen = new Set();
    for (let y = 0; y < box.height; y += 13)
        for (let x = 0; x < box.width; x += 4) {
            point("pointermove", x, y);
            seen.add(document.querySelector(".timeline .tip").textContent.split("\\n")[0]);
        }
    return [...seen];
}

const found = {errors, page: colour("page"), pixels: {}};
for (const name of ["launch", "failed", "error", "suspect"]) found.pixels[name] = pixelsOf(name, canvas);
found.pixels.memory = pixelsOf("series-0", document.querySelector(".memory canvas"));
press("First finding");
found.tips = tips();
const before = canvas.toDataURL();
point("pointerdown", 300, 60), point("pointermove", 400, 60), point("pointerup", 400, 60);
found.zoomed = canvas.toDataURL() !== before;
press("First finding");
found.restored = canvas.toDataURL() === before;
add(document.body, "output", {textContent: JSON.stringify(found)});
</script>"""


@pytest.mark.parametrize(("flags", "background"), [([], "#fff"), (["--force-dark-mode"], "#12151a")])
def test_charts(fake_driver, tmp_path, flags, background):
    require(shutil.which("chromium"), "chromium")
    command = [BUILD / "test/programs/pointers/cuda", "null_argument", ROOT / "kernels"]
    page = output("--html", traced(command, tmp_path, fake_driver.env).trace)
    (tmp_path / "page.html").write_text(page.replace("<body>", "<body>" + WATCH).replace("</body>", PROBE + "</body>"))
    browser = ["chromium", "--headless", "--no-sandbox", *OFFLINE, "--window-size=1200,900"]
    shown = run([*browser, f"--user-data-dir={tmp_path}/profile", *flags, "--dump-dom", tmp_path / "page.html"])

    found = json.loads(parse_html(shown.stdout).find("output")[0].text)
    assert (found["errors"], found["page"], found["zoomed"], found["restored"]) == ([], background, True, True)
    assert min(found["pixels"].values()) > 0, found["pixels"]
    assert {"kernel-fault", "suspect: launch 100"} <= set(found["tips"])
    assert any(tip.startswith("launch ") and tip.endswith(": scale") for tip in found["tips"])
