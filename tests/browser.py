"""Steps in Chromium. Each waits for the page that it leads to, with its styles, scripts and panel."""


def wait_for_all(page):
    page.wait_for_load_state()
    page.locator(".later").wait_for(state="detached")


def visit(page, url):
    assert page.goto(url).ok, url
    wait_for_all(page)


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).first.click()
        wait_for_all(page)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()
    wait_for_all(page)


def press_twice(page, name):
    # Unlike a click, a double click returns before the navigation that it starts.
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.dblclick()
