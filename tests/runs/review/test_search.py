import random

import pytest
from django.db import connection
from django.utils import timezone

from runs.history import search, search_sqlite
from runs.models import Run


def found(text):
    return list(search.matching(Run.objects.all(), text))


@pytest.mark.parametrize(
    ("task", "text"),
    [
        ("A cursed castle", "CASTLE curse"),
        ("Une École à Paris", "école"),
        ("Поездка в Москву", "МОСКВ"),
        ("帮我把美元换成欧元", "美元"),
        ("帮我把美元换成欧元", "换成欧元"),
        ('Say "hi" AND (go*)', '"hi" AND (go*)'),
        (r"C:\new", r":\n"),
        ("100% sure_thing", "% _"),
    ],
)
def test_any_part_of_the_text_is_found(stored, task, text):
    stored("Something else, 100 surething")
    run = stored(task)
    assert found(text) == [run]


def test_words_may_be_spread_over_task_output_and_message(stored):
    run = stored("Lisbon", output="tram", message="answered")
    assert found("tram lisbon answered") == [run]
    assert found("tram porto") == []
    assert found("ed") == [run]


def test_a_run_is_found_by_its_address(stored):
    stored()
    run = stored()
    assert found(f"http://localhost:8000/runs/{run.id}/?turn=2") == [run]


def test_a_run_is_found_while_it_runs_and_after_it_ends(stored):
    run = stored("Lisbon", status="running")
    assert found("lisbon") == [run]
    Run.objects.update(status="completed", ended=timezone.now(), output="tram")
    assert found("lisbon tram") == [run]


def test_a_short_word_is_found_in_a_running_run_and_in_a_very_long_one(stored):
    stored("Lisbon")
    runs = {stored("换成美元 S3", status="running"), stored("Lisbon", output="tram " * 30_000 + "S3美元")}
    assert set(found("美元")) == set(found("s3 元")) == runs


def test_the_index_agrees_with_reading_every_run(stored):
    chance = random.Random(1)

    def text(length):
        return "".join(chance.choices('abAéÉ美" ', k=length))

    runs = [stored(text(30)) for _ in range(30)]
    for run in runs[:10]:
        run.task = text(30)
        run.save()
    runs.pop().delete()
    runs.append(stored(text(30)))
    for query in (text(chance.randint(1, 5)) for _ in range(100)):
        expected = {run for run in runs if all(word.lower() in run.task.lower() for word in query.split())}
        assert set(found(query)) == expected, query


if connection.vendor == "sqlite":

    def test_the_index_is_mended_after_rows_are_renumbered(stored):
        gone, run = stored("Porto"), stored("Lisbon")
        gone.delete()
        with connection.cursor() as cursor:
            cursor.execute("UPDATE runs_run SET rowid = rowid - 1")
        search.repair_index()
        assert found("lisbon") == [run]


@pytest.mark.skipif("connection.vendor != 'sqlite'", reason="It is SQLite's index.")
def test_a_deleted_runs_text_leaves_an_index_of_many_steps(stored, monkeypatch):
    monkeypatch.setattr(search_sqlite, "MERGE_PAGES", 2)
    dice = random.Random(1)
    kept = [stored("".join(dice.choices("abcdefghijklmnopqrstuvwxy", k=3000))) for _ in range(20)]
    Run.objects.filter(id=stored("密码本").id).delete()

    def index_has_it():
        with connection.cursor() as cursor:
            return bool(
                cursor.execute("SELECT 1 FROM run_text_data WHERE instr(block, %s)", ["密码本".encode()]).fetchone()
            )

    assert index_has_it()
    search.compact_index()
    assert (index_has_it(), found(kept[3].task[:40])) == (False, [kept[3]])
