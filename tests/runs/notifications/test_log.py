def test_the_log_is_a_whole_page_for_a_person_and_a_part_for_htmx(client, team, owner):
    client.force_login(owner)
    address = f"/teams/{team.id}/use/notifications/log/?undelivered=1"
    page, part = client.get(address).text, client.get(address, headers={"HX-Request": "true"}).text.strip()
    assert part.startswith('<div class="panel" id="delivery-log"')
    assert part in page
    assert 'aria-current="page">Use it<' in page
