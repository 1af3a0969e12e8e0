"""What would it take? The cheapest changes of answers that make a condition believed.

`search` tries changes in a `trial` copy of the case. Where the condition still fails, `leads` says which answers could
alter that, and `axes` how far a number must move. `onward` says if further would do too, and `ways` words the outcome.
"""
