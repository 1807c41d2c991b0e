"""Defines every size limit. Input past one is refused; output past one is cut and marked."""

MB = 1024 * 1024

DOCUMENT_BYTES = 16 * MB
DOCUMENT_DEPTH = 64
DOCUMENT_VALUES = 1_000_000  # With YAML aliases expanded.
DOCUMENT_PROBLEMS = 100  # Reported for one file.
FIXTURE_FILES = 200_000
FIXTURE_BYTES = 4096 * MB
PART_BYTES = 64 * MB  # A larger file of an agent is hashed, and used where it lies.
PINNED_PART_BYTES = 256 * 1024
PINNED_BYTES = 4 * MB  # All the texts that one pin carries.

OUTPUT_BYTES = 2 * MB  # For each stream of a process: half head, half tail.
CHECKED_FILE_BYTES = 4096 * MB  # A sparse file of any size takes no time to make, but hours to read.
WHOLE_FILE_BYTES = 64 * MB  # For checks that cannot stream, such as regexes.
REGEX_SECONDS = 5.0
PATH_BYTES = 3_000  # A folder deeper than this is not entered. It counts as one changed file.

TRACE_ENTRIES = 100_000
TRACE_CHARS = 32 * MB
TRACE_TEXT_CHARS = 16_000  # For each stored message, argument list or tool result.
STORED_FILES = 2_000
STORED_BYTES = 16 * MB
ANSWER_CHARS = 4_000  # In the scorecard. The trial's record holds up to `maxArtifactBytes`.
DETAIL_CHARS = 1_200
FAILING_TESTS = 2_000  # Named in one result, each with a message as long as a detail.
TEST_OUTPUT_BYTES = 64 * MB  # Read from a test command, which may report through what it prints.
