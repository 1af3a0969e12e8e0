"""The page in a stock Firefox, whose date field is its own."""

ENTER = "\ue007"  # WebDriver's code for the key


def test_a_whole_interview_with_a_typed_date(firefox, site, every_type):
    def find(path):
        return firefox.find_element("xpath", f"//body[not(contains(@class, 'busy'))]{path}")

    def field(question):
        return find(f"//fieldset[legend = '{question}']//*[self::input or self::textarea]")

    def choose(question, answer):
        find(f"//fieldset[legend = '{question}']//label[. = '{answer}']").click()
        find("//button[. = 'Continue']").click()

    def type_in(question, keys):
        """Key by key, as a reader does. Sending them to a date field would only set its value."""
        firefox.execute_script("arguments[0].focus()", [field(question)])
        firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()

    firefox.navigate(site(every_type))
    choose("Is it lit?", "Yes")
    choose("What colour is it?", "red")
    choose("How big is it?", "medium")
    choose("What have you noticed?", "leak")
    type_in("What is the pressure?", f"2,5{ENTER}")
    type_in("When was it fitted?", "0303")  # the same in either order of day and month
    find("//button[. = 'Continue']").click()
    assert find("//*[@id = 'problem'][text()]").text.startswith("Enter a whole date")
    firefox.refresh()
    type_in("When was it fitted?", f"03032020{ENTER}")
    type_in("Who made it?", f"Acme{ENTER}")
    type_in("How hot was it?", "70, 80")
    find("//button[. = 'Continue']").click()
    choose("Have you a pet?", "No")

    find("//h2[. = 'Results']")
    verdicts = [each.text for each in firefox.find_elements("css selector", ".claim")]
    assert verdicts == ["The verdict is worn", "The verdict is broken", "The verdict is fine"]  # 0.8, 0.6, 0.55
    find("//button[@aria-label = 'Change: When was it fitted?']").click()
    assert field("When was it fitted?").get_property("value") == "2020-03-03"
    firefox.go_back()
    assert find("//h2[. = 'Results']").is_displayed()
