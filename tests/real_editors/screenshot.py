"""Takes the manual's pictures: a made-up project and a scripted session, in the real editor."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.fakes import fake_secret
from tests.real_editors import vscode
from tests.real_editors.traffic import BUILD_LOG, FAILING, Harness
from tests.support import sidecar

MEDIA = vscode.ROOT / "editor-ext" / "media"
VIEWPORT = {"width": 1520, "height": 800}
QUOTE = "Wholesale partners keep the launch discount until the merger closes."
CHECKOUT = f"""from decimal import Decimal

from shop.cart import Cart, Line
from shop.tax import rate_for

# {QUOTE}
WHOLESALE = Decimal("0.85")


class Checkout:
    def __init__(self, cart: Cart, country: str) -> None:
        self.cart = cart
        self.country = country

    def total(self, coupon: str | None = None) -> Decimal:
        subtotal = sum(self._price(line) for line in self.cart.lines)
        if coupon in self.cart.coupons:
            subtotal -= min(subtotal, self.cart.coupons[coupon])
        shipping = Decimal(0) if subtotal >= 50 else Decimal("4.90")
        tax = (subtotal + shipping) * rate_for(self.country)
        return (subtotal + shipping + tax).quantize(Decimal("0.01"))

    def _price(self, line: Line) -> Decimal:
        price = line.unit_price * line.quantity
        return price * WHOLESALE if self.cart.wholesale else price
"""
FILES = {
    "AGENTS.md": "# Working here\n"
    + "Run the tests before you finish, and keep changes small.\n" * 150,
    "README.md": "# Shop\n",
    "checkout.py": CHECKOUT,
    "notes/pricing.md": f"# Pricing\n\n{QUOTE}\n",
    "uv.lock": "",
    ".env": f"STRIPE_KEY={fake_secret('stripe-key')}\n",
    ".ctxsieveignore": "/notes/\n",
}
PASSING = "".join(f"tests/test_cart.py::test_line[{n}] PASSED\n" for n in range(24))
STEPS = {
    "cat checkout.py": CHECKOUT,
    "cat .env": FILES[".env"],
    "pytest -v": f"{PASSING}FAILED test_tax.py::test_cents\n=== 1 failed, 24 passed in 2s ===",
    "git diff --stat": " checkout.py | 2 +-",
    "pytest -v tests": f"{PASSING}=== 25 passed in 2s ===",
}


def run_session(sidecar):
    harness = Harness(sidecar, "nightly", "Fix the tax rounding")
    harness.send()
    for command, output in STEPS.items():
        harness.run(command, output)
    harness.work(14)
    harness.run("make build", BUILD_LOG, output=2400)
    harness.work(12)
    for _ in range(4):
        harness.run("pytest", FAILING, output=700)
        harness.work(1)
    harness.work(20)


def arrange(window):
    expect(window.status).to_contain_text("not covered")
    window.command("ctxsieve: Cover Agents")
    window.page.get_by_role("dialog").get_by_role("button", name="Cover", exact=True).click()
    expect(window.toast("is protected")).to_be_visible()
    window.command("Notifications: Clear All Notifications")
    window.command("Focus on Agent Sessions View")
    window.command("View: Move View")
    window.pick("Agent Sessions")
    window.pick("New Secondary Side Bar Entry")
    window.page.locator(".auxiliarybar .monaco-list-row .monaco-tl-twistie").first.click()
    window.command("View: Show Explorer")
    window.file("notes").click()
    for name in ("AGENTS.md", "pricing.md", "checkout.py"):
        window.open(name)
    window.command("View: Focus Problems")
    expect(window.page.locator(".markers-panel")).to_contain_text("Text from the private file")
    window.code.get_by_text("tokens").last.hover()
    expect(window.page.get_by_text("to send once")).to_be_visible()


def take_pages(window):
    window.page.keyboard.press("Escape")
    window.command("View: Toggle Panel Visibility")
    window.command("ctxsieve: Open a Session")
    window.pick("nightly")
    page = window.webview
    expect(page.get_by_role("slider")).to_be_visible()
    window.page.mouse.move(0, 0)  # or a tooltip would be in the picture
    with window.narrowed(760):
        frame = window.page.locator("iframe.webview:visible")
        box = frame.bounding_box()
        window.page.screenshot(path=MEDIA / "session.png", scale="css", clip=box | {"height": 690})
        page.get_by_role("button", name="Costliest request").click()
        expect(page.locator(".pair")).to_be_visible()
        window.page.screenshot(path=MEDIA / "request.png", scale="css", clip=box | {"height": 602})


def main():
    with tempfile.TemporaryDirectory() as scratch:
        project, env = (
            Path(scratch, "shop"),
            vscode.environment(Path(scratch, "home"), vscode.PROGRAM),
        )
        for name, text in FILES.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        with sidecar(project, env) as harness:
            run_session(harness)
        Path(env["HOME"], ".claude").mkdir()  # so that there is an agent to cover
        settings = {
            "workbench.colorTheme": "Default Dark Modern",
            "breadcrumbs.enabled": False,
            "ctxsieve.hintThreshold": 80,
            "editor.hover.above": False,
        }
        with (
            vscode.chromium() as browser,
            vscode.code_server(env, settings) as address,
            vscode.window(
                browser, address, project, viewport=VIEWPORT, device_scale_factor=1.5
            ) as window,
        ):
            arrange(window)
            window.page.screenshot(path=MEDIA / "editor.png")
            take_pages(window)


if __name__ == "__main__":
    main()
