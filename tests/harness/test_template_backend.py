import gc
import weakref

from django.template.loader import render_to_string


class Score:
    is_reliable = False
    why_unreliable = "<no runs>"


def test_a_page_s_data_is_freed_without_the_garbage_collector(rf):
    score = Score()
    watched = weakref.ref(score)
    gc.disable()
    try:
        html = render_to_string("parts/score.html", {"evaluation": score}, rf.get("/"))
        del score
        assert watched() is None
    finally:
        gc.enable()
    assert "&lt;no runs&gt;" in html
