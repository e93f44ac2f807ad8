"""The course round the lessons: equations, definitions, chapters and the start page."""
