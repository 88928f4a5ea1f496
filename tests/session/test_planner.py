"""When a rewrite is worth the cache that it breaks."""

import pytest

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.session.editable import Editable
from ctxsieve.session.planner import COLD, WARM, Cache, plan_rewrite
from tests.runs import read, source, step
from tests.session.states import TASK, folded, searches, sent, state_of

PLENTY = 1e9


def planned(run, *, warm=False, credit=PLENTY, terms=None, pinned=()):
    state = state_of(TASK + run)
    cached = len(state.messages) - 2 if warm else 0
    end = len(state.messages)
    cache = Cache(terms or CacheTerms(), cached, oldest_reasoning=end)
    plan_rewrite(state, Editable(end, end, end), cache, credit, pinned)
    return state


def test_with_a_cold_cache_all_that_is_stale_goes():
    assert folded(planned(searches(12))) == list(range(12 - COLD.any_result - 1))


def test_a_warm_cache_is_kept_until_the_rent_has_covered_a_rewrite():
    assert folded(planned(searches(12), warm=True)) == []
    assert len(folded(planned(searches(40), warm=True))) > 30


def test_a_rewrite_spends_only_what_the_session_has_saved():
    run = searches(30)
    assert folded(planned(run, warm=True, credit=0)) == [] != folded(planned(run, warm=True))


def test_cheap_reads_put_a_rewrite_off():
    assert folded(planned(searches(40), warm=True, terms=CacheTerms(read=0.01))) == []


def test_a_small_gain_is_not_worth_a_rewrite():
    assert folded(planned(searches(7, lines=10))) == []


@pytest.mark.parametrize(("warm", "stay"), [(True, WARM), (False, COLD)])
@pytest.mark.parametrize("past", [0, 1])
def test_a_file_stays_longer_than_other_results(warm, stay, past):
    run = searches(30, start=100) + read("core") + searches(stay.file_read + past)
    assert (source("core") in sent(planned(run, warm=warm))) == (not past)


def test_the_newest_to_do_list_stays_and_a_side_agents_report_stays_a_while():
    def todos(name):
        return step(name, "TodoWrite", {"todos": [source(name, 20)]}, "Updated the list.")

    report = step("a", "Task", {"prompt": "Look around."}, source("found"))
    text = sent(planned(todos("first") + todos("second") + report + searches(10)))
    assert "second_" in text and source("found") in text and text.count("first_") < 5


def test_a_file_that_was_edited_stays_longer_still():
    edit = {"file_path": "core.py", "old_string": "a = 1", "new_string": "a = 2"}
    run = read("core") + step("e", "Edit", edit, "Edited successfully.") + searches(40)
    assert source("core") in sent(planned(run))


def test_a_pinned_step_stays():
    assert folded(planned(searches(12), pinned={4})) == [0, 2, 3, 4, 5, 6]
