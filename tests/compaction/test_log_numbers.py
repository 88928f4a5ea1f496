import pytest

from tests.compaction.support import check, sent


def requests(count, took):
    lines = [f"GET /item/{n} 200 {took.format(n * 7 % 900)}" for n in range(count)]
    slow = [f"GET /report 200 {took.format(2100 + n)}" for n in range(12)]
    lines[100 : count - 100 : (count - 200) // 12 + 1] = slow
    return "\n".join(lines), slow


@pytest.mark.parametrize("count", [600, 8200])
@pytest.mark.parametrize("took", ["{}ms", "in {} ms", "took_ms={}"])
def test_the_lines_past_a_limit_all_stay(count, took):
    text, slow = requests(count, took)
    assert "> 2 s: 12 of 12 shown" in check(text, goal="What was slower than 2s?", keeps=slow)


def test_the_slowest_line_stays():
    text = "\n".join(f"GET /item 200 {n * 7919 % 3001}ms" for n in range(3001))
    check(text, goal="What was the slowest request?", keeps=[" 3000ms\n", " 2999ms\n"])


def test_a_status_is_not_a_time():
    lines = [f"GET /item {404 if n % 500 == 9 else 200} {n % 900}ms" for n in range(2000)]
    assert "404: 4 of 4 shown" in sent("\n".join(lines), goal="How many got a 404?")


def test_zero_is_a_number():
    lines = [f"pool p{n} has {0 if n % 500 == 9 else 10} workers" for n in range(2000)]
    assert "zero: 4 of 4 shown" in sent("\n".join(lines), goal="Which are down to zero?")
