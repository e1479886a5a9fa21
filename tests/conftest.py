def pytest_collection_modifyitems(items):
    """The chapters take longest and stay on one worker, so they start first while the other worker does the rest."""
    items.sort(key=lambda item: item.path.name != "test_book.py")
