"""Steps in Chromium. Each waits for the page that it leads to, with its styles and scripts."""


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).first.click()
        page.wait_for_load_state()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()
    page.wait_for_load_state()


def press_twice(page, name):
    # Unlike a click, a double click returns before the navigation that it starts.
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.dblclick()
