"""HTTP APIs: requests with credentials and retries, paging, polling and records."""
