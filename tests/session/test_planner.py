"""When a rewrite is worth the cache that it breaks."""

import pytest

from ctxsieve.cost.prices import CacheTerms
from ctxsieve.session.planner import ANY_RESULT, FILE_READ, plan_rewrite
from tests.runs import read, source, step
from tests.session.states import TASK, folded, searches, sent, state_of

PLENTY = 1e9


def planned(run, *, warm=False, credit=PLENTY, terms=None, pinned=()):
    state = state_of(TASK + run)
    cached = len(state.messages) - 2 if warm else 0
    plan_rewrite(state, terms or CacheTerms(), cached, credit, pinned)
    return state


def test_with_a_cold_cache_all_that_is_stale_goes():
    assert folded(planned(searches(12))) == list(range(12 - ANY_RESULT - 1))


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


@pytest.mark.parametrize(("later", "stays"), [(FILE_READ, True), (FILE_READ + 1, False)])
def test_a_file_stays_longer_than_other_results(later, stays):
    assert (source("core") in sent(planned(read("core") + searches(later)))) == stays


def test_a_file_that_was_edited_stays_longer_still():
    edit = {"file_path": "core.py", "old_string": "a = 1", "new_string": "a = 2"}
    run = read("core") + step("e", "Edit", edit, "Edited successfully.") + searches(40)
    assert source("core") in sent(planned(run))


def test_a_pinned_step_stays():
    assert folded(planned(searches(12), pinned={4})) == [0, 2, 3, 4, 5, 6]
