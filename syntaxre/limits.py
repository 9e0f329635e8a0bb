"""Sizes beyond which input is refused. They lie far above real use; assign to raise one."""

LINE_BYTES = 64 * 2**20
UNPACKED_BYTES = 2**31
JSON_DEPTH = 64
DOCUMENT_WORDS = 1_000_000
DOCUMENT_PAIRS = 1_000_000
