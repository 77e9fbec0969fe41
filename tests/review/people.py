"""What people do in the review bar and panel."""

from playwright.sync_api import expect


def press(within, label):
    within.get_by_role("button", name=label, exact=True).click()


def join(tab, name):
    tab.open_panel("Review")
    tab.page.get_by_label("Your name").press_sequentially(name)
    press(tab.page, "Join")
    expect(tab.page.get_by_label("Write a note")).to_be_visible()


def note(tab, number):
    return tab.page.get_by_role("article", name=f"Note {number}", exact=True)


def write_note(tab, text, on="selection"):
    tab.open_panel("Review")
    tab.page.get_by_label("Pin to").select_option(on)
    tab.page.get_by_label("Write a note").fill(text)
    press(tab.page, "Add note")
    expect(tab.page.get_by_label("Write a note")).to_have_value("")


def name_selection(tab, name):
    tab.page.get_by_label("Name this selection").fill(name)
    press(tab.page, "Save selection")
    expect(tab.page.get_by_label("Name this selection")).to_have_value("")


def share(tab):
    press(tab.page, "Share")
    link = tab.page.get_by_label("Link", exact=True).input_value()
    tab.page.keyboard.press("Escape")
    return link


def download_report(tab):
    with tab.page.expect_download() as download:
        press(tab.page, "Download report")
    return download.value.path().read_text(encoding="utf-8")


def expect_same_viewport(tab, other):
    tab.page.wait_for_function(
        """([map, edges]) => map.dataset.viewport?.split(" ")
            .every((edge, i) => Math.abs(edge - edges[i]) < 1e-9)""",
        arg=[tab.map.element_handle(), other.viewport],
    )
    tab.settle()
