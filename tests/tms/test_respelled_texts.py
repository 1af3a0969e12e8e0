import educe


def test_a_computed_text_follows_a_change_of_case_alone():
    kb = educe.loads("""
        attribute loud: yes/no
        define word = if known loud then join("HI") else join("hi")
        define line = join(word, "!")
    """)
    c = kb.consult()
    assert c.value("line") == "hi!"
    c.tell("loud")
    assert (c.value("word"), c.value("line")) == ("HI", "HI!")
    c.retract("loud")
    assert c.value("line") == "hi!"
