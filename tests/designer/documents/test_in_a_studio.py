from django.urls import reverse
from playwright.sync_api import expect

from designer.actions import create_team
from designer.documents.actions import create_collection
from tests.designer.documents.test_tool import DESK
from tests.support.documents import PICTURE, pdf
from tests.support.waiting import wait_for


def test_a_folder_is_added_searched_and_attached(owner, studio, page, tmp_path, check_accessibility, console_errors):
    create_team(owner, DESK)
    (tmp_path / "help" / "old").mkdir(parents=True)
    files = {
        "terms.pdf": pdf("Hello", "Repairs are free."),
        "old/terms.pdf": pdf(PICTURE),
        "logo.png": b"\0",
        ".x": b"x",
    }
    for name, data in files.items():
        (tmp_path / "help" / name).write_bytes(data)
    studio.log_in(page, owner, "/documents/")
    page.get_by_label("Name of a new collection").fill("Help")
    page.get_by_role("button", name="Create").click()
    page.get_by_label("Choose a folder").wait_for(state="attached")
    page.wait_for_load_state()  # until then, nothing listens for files

    page.get_by_label("Choose a folder").set_input_files(tmp_path / "help")

    expect(page.get_by_text("Sent 2 of 3.")).to_be_visible()
    assert "400" in console_errors.pop()
    expect(page.get_by_text("help/logo.png: It is not a PDF")).to_be_visible()
    expect(page.get_by_role("row").filter(has_text="help/old/terms.pdf")).to_contain_text(
        "It is scanned", timeout=60_000
    )
    expect(page.get_by_role("row").filter(has_text="help/terms.pdf")).to_contain_text("Ready", timeout=60_000)
    page.get_by_label("Team", exact=True).select_option(label="Desk")
    page.get_by_role("button", name="Attach").click()
    expect(page.get_by_role("button", name="Detach from Desk")).to_be_visible()
    page.get_by_label("Name", exact=True).fill("Support")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_text("knows it as “Help”")).to_be_visible()
    page.get_by_label("Try a search").fill("repair")
    page.keyboard.press("Enter")
    expect(page.get_by_role("article")).to_contain_text("Repairs are free.")
    check_accessibility(page)
    page.get_by_role("link", name="help/terms.pdf, page 2").click()
    expect(page.locator(".passage:target")).to_contain_text("Repairs are free.")


def test_an_upload_that_ends_during_a_refresh_is_listed(owner, studio, page):
    collection = create_collection(owner, "Help")
    studio.log_in(page, owner, collection.get_absolute_url())
    listing = f"{studio.url}{reverse('documents:list', args=[collection.id])}?page=1"
    stale, held = page.request.get(listing).text(), []
    page.route(listing, lambda route: route.continue_() if held else held.append(route))

    with page.expect_request(listing):
        files = [{"name": name, "mimeType": "text/plain", "buffer": name.encode()} for name in ("a.txt", "b.txt")]
        page.locator("input[type=file]").first.set_input_files(files)
    expect(page.get_by_text("Sent 2 of 2.")).to_be_visible()
    wait_for(lambda: page.evaluate("true") and held, "the refresh to be held")
    held[0].fulfill(body=stale, content_type="text/html")

    expect(page.get_by_role("row").filter(has_text="b.txt")).to_contain_text("Ready", timeout=60_000)


def test_the_api_takes_large_files_and_a_backup_moves_them_to_postgres_and_back(make_studio, postgres_url, tmp_path):
    studio = make_studio(fresh=True)
    api = studio.api("ada")
    path = f"/api/v1/collections/{api.post('/api/v1/collections', json={'name': 'Help'}).json()['id']}"

    def send(name, data):
        return api.post(f"{path}/documents", files={"file": (name, data)})

    assert send("large.pdf", pdf("Repairs are free.") + b"\n" * 9_000_000).status_code == 201
    assert "limit of 25 MB" in send("huge.txt", b"a" * 25_000_001).json()["error"]["message"]
    gone = send("退货.md", "退货需要三十天。".encode()).json()["id"]
    data = bytes(range(256)) * 4000
    file = api.post("/api/v1/files", files={"file": ("a.bin", data)}).json()["id"]
    wait_for(lambda: api.get(path).json()["indexing"] == 0, "the documents to be indexed")
    assert studio.command("backup", str(tmp_path / "backup.zip")).returncode == 0
    assert api.delete(f"{path}/documents/{gone}").status_code == 204
    assert api.get(f"{path}/search", params={"q": "退货"}).json() == {"items": []}

    studio.stop()
    for number, env in enumerate([{"DATABASE_URL": postgres_url}, {}]):
        studio = make_studio(env, fresh=True, start=False)
        restored = studio.command("restore", str(tmp_path / "backup.zip"))
        assert restored.returncode == 0, restored.stderr
        (tmp_path / "backup.zip").unlink()
        api.base_url = studio.start().url

        (item,) = api.get(f"{path}/search", params={"q": "退货"}).json()["items"]
        assert (item["document"], item["page"], item["text"]) == ("退货.md", None, "退货需要三十天。")
        assert api.get(f"/api/v1/files/{file}").content == data
        send(f"{number}.md", b"Added later.")
        wait_for(lambda: api.get(path).json()["indexing"] == 0, "a new document to be indexed")
        assert len(api.get(f"{path}/search", params={"q": "later"}).json()["items"]) == number + 1
        assert studio.command("backup", str(tmp_path / "backup.zip")).returncode == 0
        studio.stop()
