"""Measure in a browser whether a part of a page can be read."""

import os
from itertools import product
from pathlib import Path

# WCAG 2 asks for a contrast ratio of 4.5. The background is that of the nearest element that has one.
_FAULTS = """root => {
  const channels = colour => colour.match(/[\\d.]+/g).map(Number);
  const linear = value => value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4;
  const luminance = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const background = one => {
    const colour = one ? channels(getComputedStyle(one).backgroundColor) : [255, 255, 255];
    return colour[3] === 0 ? background(one.parentElement) : colour;
  };
  const hasText = one => [...one.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim());
  const faults = [];
  for (const one of [...root.querySelectorAll("*")].filter(one => one.checkVisibility() && hasText(one))) {
    const ratio = luminance(channels(getComputedStyle(one).color)) / luminance(background(one));
    if (Math.max(ratio, 1 / ratio) < 4.5) faults.push(`faint: ${one.textContent}`);
    const isCut = one.getBoundingClientRect().right > innerWidth && !one.closest(".scrolling");
    if (isCut) faults.push(`cut: ${one.textContent}`);
  }
  return document.documentElement.scrollWidth > innerWidth ? [...faults, "the page is too wide"] : faults;
}"""
# Whether the text is light in the dark scheme, and dark in the light one.
_HAS_SCHEME = "([one, scheme]) => (getComputedStyle(one).color.match(/\\d+/)[0] > 127) === (scheme === 'dark')"


def picture(page, name):
    """With NKT_SCREENSHOTS set to a folder, save the page there."""
    if folder := os.environ.get("NKT_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def faults(locator, name):
    """Return each text that is too faint or runs off the screen, in either colour scheme, on a phone or a desktop."""
    page, found = locator.page, []
    for scheme, width in product(("dark", "light"), (375, 1200)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        page.wait_for_function(_HAS_SCHEME, arg=[locator.element_handle(), scheme])
        found += [f"{scheme}, {width}: {fault}" for fault in locator.evaluate(_FAULTS)]
        picture(page, f"{name}-{scheme}-{width}")
    return found
