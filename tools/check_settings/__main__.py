import ast
import gc
import sys

from .check import OTHER_WORDS, REPOSITORY, misspellings, source_files

# Nothing here is garbage until the end, and looking for some among the syntax trees is slow.
gc.disable()
found = misspellings({file: ast.parse(text, file) for file, text in source_files().items()})
for misspelling in found:
    print(misspelling)
if found:
    sys.exit(f"\nIf a word is right and is not meant as a setting, add it to {OTHER_WORDS.relative_to(REPOSITORY)}.")
print("No misspelt settings.")
