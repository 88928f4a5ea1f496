"""What stands for steps and results once they are folded."""

from ctxsieve.session import folding
from tests.runs import handles_in, read, source, step, user
from tests.session.states import TASK, folded, searches, sent, state_of


def kept(state):
    return "\n".join(text for text, _ in state.keep.take_unsaved())


def test_neighbouring_steps_share_a_note_and_their_text_is_kept():
    state = state_of(TASK + searches(5))
    folding.fold(state, [state.steps[n] for n in (0, 1, 3)])
    text = sent(state)
    assert "steps 1-2 folded" in text and "step 4 folded" in text and "ran ./find 1 =>" in text
    assert folded(state) == [0, 1, 3] and source("hit2", 30) in text
    assert source("hit1", 30) not in text and source("hit1", 30) in kept(state)


def test_sizes_follow_the_views():
    state = state_of(TASK + searches(5))
    folding.fold(state, state.steps[:3])
    assert state.size == sum(message.size for message in state.messages) < state.whole_size


def test_collapsing_leaves_one_marker_and_what_the_user_said():
    answer = [{"role": "assistant", "content": "Found it."}, user("Then go on.")]
    state = state_of(TASK + searches(2) + answer + searches(2, start=2))
    folding.collapse(state, state.steps[:4], "So far, so good.")
    text = sent(state)
    assert "4 earlier steps left out" in text and len(handles_in(text)) == 1
    assert "Then go on." in text and "So far, so good." in text and "Found it." not in text


def test_a_digested_result_keeps_its_call():
    state = state_of(TASK + searches(2))
    folding.digest(state, state.steps[0].tool_uses[0])
    text = sent(state)
    assert "./find 0" in text and "old result left out" in text and folded(state) == []


def test_a_pointer_gives_way_to_the_text_when_its_source_is_folded():
    state = state_of(TASK + read("core") + searches(2) + read("core", call_id="again"))
    assert source("core") not in state.messages[-1].view.texts
    before = state.views()
    folding.fold(state, state.steps[:1])
    folding.mend_pointers(state, before, None)
    assert state.messages[-1].view.texts == (source("core"),)


def test_a_note_says_what_an_edit_changed_and_names_its_file_in_full_once():
    def edit(name, old, new):
        arguments = {"file_path": "/work/shop/cart.py", "old_string": old, "new_string": new}
        return step(name, "Edit", arguments, "Edited successfully.")

    run = edit("a", "x = 1\nrate = 5", "x = 1\nrate = 7") + edit("b", "x = 1\nprint(x)", "x = 1")
    state = state_of(TASK + run + searches(1))
    folding.fold(state, state.steps[:2])
    assert (
        "- edited /work/shop/cart.py (now `rate = 7`) => done\n"
        "- edited …/cart.py (without `print(x)`) => done"
    ) in sent(state)
