"""Hit policies and cells, in text and in files."""

import csv

import polars
import pytest
import xlsxwriter

import educe

DECLARED = """
attribute total: number ask "Total?"
attribute member: yes/no ask "Member?"
attribute country: one of de, fr, es, us
attribute home: one of de, fr, es, us
attribute base: number
attribute plan: text
attribute part: code
attribute day: date
"""


def load(text):
    return educe.loads(DECLARED + text)


def from_file(tmp_path, rows, notes="hit list", suffix="csv"):
    path = tmp_path / f"rows.{suffix}"
    if suffix == "csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    else:
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                for column, text in enumerate(row):
                    sheet.write_string(number, column, text)
    inputs, output = ", ".join(rows[0][:-1]), rows[0][-1]
    (tmp_path / "base.kb").write_text(f'{DECLARED} table t {notes} from "{path.name}" given {inputs} then {output}')
    return educe.load(tmp_path / "base.kb")


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("column", "cell", "inside", "outside"),
    [
        ("country", "DE,FR", ["de", "fr"], ["es"]),
        ("country", "de; fr", ["de", "fr"], ["es"]),
        ("country", "not in (de, fr)", ["es"], ["de", "fr"]),
        ("country", 'not("de","fr")', ["es"], ["de", "fr"]),
        ("country", "= (home)", ["us"], ["de"]),
        ("plan", "DE,FR", ["de", "FR"], ["DE,FR"]),
        ("plan", '"Smith, John"', ["Smith, John"], ["Smith"]),
        ("plan", '"base"', ["base"], ["gold"]),
        ("plan", "unknown", [None], ["gold", "unknown"]),
        ("plan", "not unknown", ["gold"], [None]),
        ("plan", "!= gold", ["tin"], ["gold"]),
        ("part", "007, aB", ["007", "aB"], ["7", "ab"]),
        ("total", "[0..10)", [0, 9.99], [10, -1]),
        ("total", "(0..10]", [0.1, 10], [0]),
        ("total", "]0..10[", [5], [0, 10]),
        ("total", "(0..10)", [5], [0, 10]),
        ("total", "0..<10", [0], [10]),
        ("total", "[0,5..1,5)", [0.5, 1.25], [1.5]),
        ("total", "1, 2, 5", [1, 5], [1.2, 3]),
        ("total", "in (1,2,5)", [1, 5], [1.2, 3]),
        ("total", "1,5", [1.5], [1, 5]),
        ("total", "< 0, [5..7), (8..9]", [-1, 5, 9], [0, 7, 8]),
        ("total", "(12)", [-12], [12]),
        ("total", "> (base * 2)", [7], [6]),
        ("total", "(base)..(base + 1)", [3, 4], [5]),
        ("day", "2024-01-01, 2024-12-25", ["2024-12-25"], ["2024-12-24"]),
        ("day", "[2024-01-01..2025-01-01)", ["2024-12-31"], ["2025-01-01"]),
    ],
)
def test_a_cell_in_a_file(tmp_path, suffix, column, cell, inside, outside):
    kb = from_file(tmp_path, [[column, "found"], [cell, "hit"]], suffix=suffix)
    for value in inside + outside:
        assert kb.consult({column: value, "home": "us", "base": 3}).value("found") == ["hit"] * (value in inside), value


def test_a_result_in_a_file_may_be_computed(tmp_path):
    kb = from_file(tmp_path, [["total", "fee"], ["< 5", "(base * 2)"], ["-", "1"]], "hit first")
    assert [kb.consult({"total": total, "base": 3}).value("fee") for total in (1, 9)] == [6, 1]
    assert "table t, row 2 (rows.csv:3)" in str(kb.consult({"total": 9}).how("fee"))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([["total", "fee"], ["1", "base"]], ["(base)", '"base"', "B2"]),
        ([["plan", "fee"], ["base", "1"]], ["(base)", '"base"', "A2"]),
        ([["total", "fee"], ["> (bse)", "1"]], ["bse", "A2"]),
        ([["total", "fee"], ["> (base +)", "1"]], ["A2"]),
        ([["country", "fee"], ["de,xx", "1"]], ["xx", "A2"]),
        ([["country", "fee"], ["not de, fr", "1"]], ["not in (a, b)"]),
    ],
)
def test_a_fault_in_a_file_names_its_cell(tmp_path, rows, words):
    with pytest.raises(educe.LoadError) as raised:
        from_file(tmp_path, rows, "")
    assert all(word in str(raised.value) for word in words), str(raised.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("table t given total then fee: 1 -> base", 'Write (base) for the value of the attribute, or "base"'),
        ("table t given total then fee: > base -> 1", "(base)"),
        ("table t given country then fee: home -> 1", "(home)"),
        ("table t hit frist given total then fee: 1 -> 1", "Did you mean first?"),
        ("table t hit unique given total then fee: 1 -> 1", "With no policy"),
        ("table t hit first hit sum given total then fee: 1 -> 1", "one hit policy"),
        ("table t hit priority given total then fee: 1 -> 1", "needs the values of fee in order"),
        ("table t hit sum given total then country: 1 -> de", "gives a number"),
        ("table t hit sum given total then fee: 1 -> big", "cannot be big"),
        ("table t hit min given total then country: 1 -> de", "scale"),
        ("table t hit first given total then country: 1 -> not de", "no hit policy"),
        ("table t hit first given total then fee: 5..<5 -> 1", "empty"),
        ("table t hit first given total then fee: 1..>5 -> 1", "LOW..<HIGH"),
        ("table t hit list given base then total: 1 -> 1", "is a list that this table makes"),
        ("table t hit list given total then all: 1 -> 1 rule r: if member then all is 2", "only the list"),
        ("table t hit list given total then all: 1 -> 1 fact all = 2", "only the list"),
        ("table t hit first given fee then fee: any -> 1", "loop"),
        (
            'attribute kg: number "kg" attribute m: number "m" table t hit first given kg then fee: > (m) -> 1',
            "cannot be compared",
        ),
    ],
)
def test_a_fault_in_a_table(text, words):
    with pytest.raises(educe.LoadError) as raised:
        load(text)
    assert words in str(raised.value)


BASES = {
    "several results": """
        attribute verdict: one of decline, refer, accept
        attribute level: one of high, low
        table t hit priority given total then verdict, level, note:
          any -> accept, low, a   > 5 -> refer, low, b   > 7 -> refer, high, c
        test "": given total = 8 expect verdict is refer, level is high, note is c
                 given total = 6 expect note is b""",
    "lists": """
        attribute gifts: any of sample, voucher
        attribute parts: code
        table t hit ordered-list given total then gifts, parts:
          > 5 -> voucher, aB   > 1 -> sample, "007"   > 0 -> voucher, aB
        table u hit list given total then fees: > 5 -> 2  > 1 -> (base)
        rule r: if gifts is sample then lucky
        test "": given total = 6, base = 3
          expect gifts = [sample, voucher, voucher], parts = ["007", aB, aB], lucky, count(gifts) = 3, sum(fees) = 5
          given total = 1 expect gifts is not sample, fees = [], unknown lucky""",
    "yes and no": """
        table t hit first given total then large: > 5 -> yes  > 2 -> (base > 1)  any -> no
        table u given total then small: <= 5 -> (base > 1)
        test "": given total = 6 expect large
          given total = 3, base = 0 expect not large, not small
          given base = 2 expect large, small""",
    "certainty": """
        table t hit first given total, member then fee: > 5, any -> 1  any, yes -> 2 cf 0.5
        test "": given total = 1 cf 0.8, member cf 0.9 expect fee = 2 cf 0.4""",
    "a split answer": """
        table t hit list given country then found: de -> a  fr -> b  es -> c
        test "": given country is de cf 0.7, country is fr cf 0.4 expect found = [a, b] cf 0.4""",
    "instances": """
        entity person attribute age(person): number ask "Age?"
        attribute fare(person): number
        table t hit first given age, member then fare: < 12, any -> 0  any, yes -> (age / 2)  any, any -> 20
        test "": given person(a), person(b), person(c), member answer age(a) = 5, age(b) = 30, unknown age(c)
          consult expect fare(a) = 0, fare(b) = 15, unknown fare(c)
          given not member, age(c) = 40 expect fare(b) = 20, fare(c) = 20""",
    "variables": """
        attribute age(who): number
        table t hit count given age(?p) then bands(?p): > 10 -> x  > 20 -> y
        test "": given age(a) = 5, age(b) = 30 expect bands(a) = 0, bands(b) = 2
          retract age(b) expect unknown bands(b)""",
    "overriding": """
        table t hit first given total then fee: > 5 -> 1  any -> 2
        rule r overrides t: if member then fee = 0
        test "": given total = 6 expect fee = 1 given member expect fee = 0""",
    "a conflict blocks a default": """
        rule a: if member then country is de  rule b: if member then country is fr
        table t hit first given country then fee: de -> 1  any -> 2
        rule c: if member unless fee = 1 then dear
        test "": given member expect unknown fee, undecided(dear)""",
    "words that are names": """
        attribute hit: one of in, closed, means, unknown
        table hit hit first given hit then out: in -> closed  closed -> in  unknown -> means  means -> hit2
        test "": given hit is in expect out is closed given hit is "unknown" expect out is means
          retract hit expect unknown out""",
}


@pytest.mark.parametrize("name", BASES)
def test_a_base_passes_its_tests(name):
    kb = load(BASES[name])
    assert [each.failures for each in kb.test()] == [[]]
    kb.warnings()
    educe.coverage(kb)


@pytest.mark.parametrize("head", ["entity person", ""])
def test_many_rows_for_each_instance(head):
    rows = "\n".join(f"{n}..<{n + 1}, {word} -> {n * 2 + (word == 'yes')}" for n in range(30) for word in ("yes", "no"))
    inputs = "age, member then fare" if head else "age(?p), member then fare(?p)"
    kb = load(f"{head} attribute age(person): number attribute fare(person): number table t given {inputs}: {rows}")
    c = kb.consult({"member": True, "age": {"a": 3, "b": 7.5}} | ({"person": ["a", "b"]} if head else {}))
    assert c.rows("fare") == [("a", 7), ("b", 15)]
    c.tell("member", False)
    c.retract("age", of="a")
    assert c.rows("fare") == [("b", 14)]
    assert "row 16" in str(c.how("fare(b)"))
    if head:
        people = {"id": [1, 1, 2], "age": [3, 7.5, 9]}
        found = kb.batch({"id": [1, 2], "member": [True, False]}, ["fare"], instances={"person": people}, per="person")
        assert list(found["fare"]) == [7, 15, 18]


TIERS = "table tiers hit first given total, member then discount: > 1000, any -> 10  any, yes -> 5  any, any -> 0"


def test_how_cites_the_row_that_won_and_those_above_it():
    proof = load(TIERS).consult({"total": 200, "member": True}).how("discount")
    assert "by table tiers, row 2" in str(proof) and "row 1 does not match, since total <= 1000" in str(proof)
    plain = proof.render(plain=True)
    assert "Row 2 of the table applies" in plain and "Row 1 of the table does not apply" in plain


def test_how_counts_the_rows_of_a_large_table():
    rows = "\n".join(f"{n}, any -> {n}" for n in range(500))
    proof = str(load(f"table t hit first given total, member then fee: {rows}").consult({"total": 400}).how("fee"))
    assert "400 rows, such as row 1, fail on total" in proof and proof.count("\n") < 10


def test_a_failed_result_is_remarked_on():
    c = load("table t hit first given total then fee: any -> (1 / total)").consult({"total": 0})
    assert c.value("fee") is None and "table t" in c.remarks()[0] and "division by zero" in c.remarks()[0]


def test_check_finds_gaps_and_rows_that_never_win():
    rows = "< 10, any -> 1  10..20, yes -> 2  5..15, yes -> 3  > 30, any -> 4  40, no -> 5"
    kb = load(f"table t hit first given total, member then fee: {rows}")
    found = [each.message for each in kb.warnings() if "table t" in each.message]
    assert [each.split(" of ")[0] for each in found if "never win" in each] == ["row 3", "row 5"]
    assert any("has a gap" in each for each in found) and not any("overlap" in each for each in found)
    assert not [each for each in load(TIERS).warnings() if "tiers" in each.message]


def test_check_sees_through_lists_of_values():
    kb = load("table t given country then fee: in (de, fr) -> 1  not in (de, us) -> 2")
    found = " ".join(each.message for each in kb.warnings())
    assert "no row matches country is us" in found and "both match country is fr" in found


def test_coverage_counts_the_rows_that_won():
    kb = load(TIERS + ' test "": given total = 2000, member expect discount = 10')
    assert [each.message for each in educe.coverage(kb).gaps] == [
        f"table tiers, row {n} never gave the result" for n in (2, 3)
    ]


@pytest.mark.parametrize("size", [30, 1100])
@pytest.mark.parametrize("policy", ["", "hit first"])
def test_a_batch_of_a_large_table_names_its_defaults_and_keeps_its_doubts(size, policy):
    rows = "\n".join(f"{n}..<{n + 1}, {'yes' if n % 2 else 'any'} -> {n}" for n in range(size))
    kb = load(f"goal fee attribute local: yes/no default yes table t {policy} given total, local then fee: {rows}")
    for local in [True, True, False], [True, None, False]:
        found = kb.batch({"total": [2.5, 3, 5], "total cf": [0.7, 1, 1], "local": local})
        assert list(found["fee"][:2]) == [2, 3] and list(found["fee cf"]) == [0.7, 1, 0]
        assert [bool(each) for each in found.get("assuming", [None] * 3)] == [each is None for each in local]


def test_a_policy_assumes_only_the_defaults_that_its_result_rests_on():
    kb = load("""goal fee attribute local: yes/no default no attribute rate: number default 2
        table t hit first given total, local then fee:
          < 5, any -> 1
          5..<10, yes -> 2
          < 20, any -> 3
          any, any -> (rate)""")
    wanted = {1: [], 7: ["not local"], 15: [], 25: ["rate = 2"]}
    assert {n: kb.consult({"total": n}).conclusions()[0].assuming for n in wanted} == wanted
    assert list(kb.batch({"total": list(wanted)})["assuming"]) == [None, "not local", None, "rate = 2"]


@pytest.mark.parametrize("policy", ["", "hit first"])
def test_how_does_not_say_of_each_cell_of_a_closed_table_that_its_input_is_known(policy):
    kb = load(f"table t {policy} closed given country, total then fee: in (de, fr), 1..5 -> 1  any, > 5 -> 2")
    how = str(kb.consult({"country": "fr", "total": 2}).how("fee"))
    assert "total >= 1" in how and "known" not in how
    if policy:
        assert "row 1 does not match, since country is unknown\n" in str(kb.consult({"total": 9}).how("fee"))


@pytest.mark.parametrize("column", ["plan", "part"])
def test_a_gap_among_texts_is_one_gap_and_invents_no_value(column):
    kb = load(f'goal fee table t given {column} then fee: "ann" -> 1  "bo" -> 2')
    gaps = [each.message for each in kb.warnings() if "gap" in each.message]
    assert gaps == [f"table t has a gap: no row matches {column} not in (ann, bo)"]


def test_a_bad_number_among_an_undeclared_results_words_is_a_load_error():
    for text in "table t given total then r: 1 -> a  2 -> 1e308", "rule a: if member then r is a and r is 1e308":
        with pytest.raises(educe.LoadError, match="finite"):
            load(text)


@pytest.mark.parametrize("edges", [range(40), [0, 1e-9, 2e-9, 3e-9, 4e-9, 5e-9, 7], [-1e200, 0.1, 0.2, 0.3, 1e200]])
def test_a_batch_places_numbers_however_the_rows_are_spread(edges):
    rows = "\n".join(f"< {edge} -> {n}" for n, edge in enumerate(edges))
    kb = load(f"goal fee table t hit first given total then fee: {rows} otherwise -> -1")
    totals = [edge * factor for edge in edges for factor in (-3, 0.9, 1, 1.1)]
    wanted = [next((n for n, edge in enumerate(edges) if total < edge), -1) for total in totals]
    assert list(kb.batch({"total": totals})["fee"]) == wanted


def test_a_batch_reads_categories_that_other_columns_share():
    kb = load(f"goal fee table t given plan then fee: {' '.join(f'p{n} -> {n}' for n in range(30))}")
    numbers = [None if n % 31 == 30 else n * 7 % 30 for n in range(20_000)]
    texts = {"note": ["p3", "other"] * 10_000, "plan": [n if n is None else f"p{n}" for n in numbers]}
    frame = polars.DataFrame(texts).cast(polars.Categorical)
    assert kb.batch(frame)["fee"].to_list() == numbers


def test_why_and_why_not_speak_of_the_rows_of_a_yes_or_no():
    kb = load("goal large table t hit first given total then large: > 5 -> yes  any -> no")
    c = kb.consult()
    assert c.question().attribute == "total" and "by table t, row 1" in str(c.why()) and "then large\n" in str(c.why())
    c.answer(9)
    assert str(c.why_not("not large")).count("row 2 is passed over") == 1
    assert "Row 2 of the table fits" in c.why_not("not large").render(plain=True)


@pytest.mark.parametrize("result", ["base * 2", "=base", "base + total", "base/100"])
def test_a_formula_with_no_brackets_is_not_taken_for_a_text(tmp_path, result):
    with pytest.raises(educe.LoadError, match="reads as a formula"):
        from_file(tmp_path, [["total", "fee"], ["any", result]])
    kb = from_file(tmp_path, [["total", "fee"], ["any", f'"{result}"'], ["any", "base + extras"]])
    assert kb.consult().value("fee") == [result, "base + extras"]


def test_a_dash_as_a_word_processor_writes_it_matches_anything(tmp_path):
    kb = from_file(tmp_path, [["plan", "fee"], ["–", "1"], ["—", "2"], ["a", "3"]])
    assert kb.consult({"plan": "b"}).value("fee") == [1, 2]


def test_lists_within_lists_have_a_limit(tmp_path):
    cell = "in (" * 2000 + "1" + ")" * 2000
    with pytest.raises(educe.LoadError, match="more than 20 deep"):
        load(f"table t given total then fee: {cell} -> 1")
    with pytest.raises(educe.LoadError, match="more than 20 deep"):
        from_file(tmp_path, [["total", "fee"], [cell, "1"]])


@pytest.mark.parametrize(
    ("column", "cell", "hint"),
    [
        ("total", ">= 18, < 25", "one range"),
        ("day", ">= 2024-01-01; <= 2024-12-31", "one range"),
        ("total", ">=18 and <25", "one range"),
        ("total", "(18,25)", "with dots"),
        ("total", "[18; 25]", "with dots"),
        ("total", "18–25", "as 18..25"),
        ("total", "65+", ">= 65"),
        ("total", "=>65", ">= 65"),
        ("plan", "!= a, != b", "not in"),
        ("plan", "<> a, b", "not in"),
        ("plan", "[a, b]", "round brackets"),
        ("plan", "in {a, b}", "round brackets"),
        ("plan", "a\nb", "several lines"),
    ],
)
def test_a_cell_that_would_not_mean_what_it_looks_like_is_refused(tmp_path, column, cell, hint):
    with pytest.raises(educe.LoadError, match=hint):
        from_file(tmp_path, [[column, "fee"], [cell, "1"]])


def test_alternatives_that_leave_something_out_are_taken(tmp_path):
    cells = ["< 18, > 25", "< 20, > 20", "[1..2], [20..21]", "(1,5..30)"]
    kb = from_file(tmp_path, [["total", "fee"], *([cell, str(n)] for n, cell in enumerate(cells))])
    assert [kb.consult({"total": total}).value("fee") for total in (20, 30)] == [[2, 3], [0, 1]]


@pytest.mark.parametrize("policy", ["", "hit first", "hit max"])
def test_batches_with_gaps_agree_with_consultations_time_after_time(policy):
    kb = load(f"goal fee table t {policy} given plan, total then fee: a, any -> 1  b, < 5 -> 2  b, > 7 -> 3")
    for plans in (["a", "b", None], [None, "c", "b", "a"], ["b"], ["a", "b", None]):
        cases = [{"plan": plan, "total": total} for plan in plans for total in (None, 1, 6, 9)] * 20
        wanted = [kb.consult({name: x for name, x in case.items() if x}).value("fee") for case in cases]
        assert kb.batch(polars.DataFrame(cases))["fee"].to_list() == wanted
