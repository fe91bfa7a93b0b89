"""What a student's code may use. docs/grading.md gives the reasons."""

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

CALL_SECONDS = 3
IMPORT_SECONDS = 10
FUNCTION_SECONDS = 60  # for all the calls of one function together
MEMORY_BYTES = 2 * GIB
PRINTED_BYTES = 64 * KIB
SOURCE_BYTES = 1 * MIB
NOTEBOOK_BYTES = 20 * MIB
