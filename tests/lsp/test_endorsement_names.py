TEXT = """endorsement hearsay against "so they say"
attribute knocks: yes/no endorsed hearsay
rule r endorsed hearsay: if knocks without hearsay then worn
"""


def test_an_endorsement_is_a_name_like_any_other(client, tmp_path):
    uri, place = (tmp_path / "engine.kb").as_uri(), (2, 45)
    client.open(uri, TEXT)
    assert "so they say" in str(client.at("hover", uri, *place))
    assert len(client.at("references", uri, *place, context={"includeDeclaration": True})) == 4
    assert str(client.at("rename", uri, *place, newName="rumour")).count("rumour") == 4
    assert "hearsay" in str(client.at("completion", uri, *place))
    assert client.tokens(uri)
