id: python
version: 2
when: The project has a Python manifest at its root, or Python tests in a usual place.
if:
  has:
    - /pyproject.toml
    - /requirements.txt
    - /setup.py
    - /setup.cfg
    - /test_*.py
    - /*_test.py
    - /test/**/test_*.py
    - /tests/**/test_*.py
# Of commands with the same name, only the first that applies is run.
# Where setup has made a virtual environment, python3 is that one's.
commands:
  - name: test
    run: python3 -m pytest
    if: { has: [conftest.py, /pytest.ini] }
    # With what follows, since both runners also count 0 after some errors.
    empty_when: &empty
      - "collected 0 items\n\n"
      - "Ran 0 tests in 0.000s\n\nOK"
      - "\nNO TESTS RAN"
  # unittest would pass over plain test functions, so those go to pytest, even if it is missing.
  # From the root, unittest does not look into a folder that is no package.
  - name: test
    run: if python3 -c 'import pytest' 2>/dev/null || grep -rqsE '^(async )?def test_' --include='*test*.py' .; then python3 -m pytest; else python3 -m unittest discover -v -s tests; fi
    if: { has: [/tests/test*.py], lacks: [/tests/__init__.py] }
    empty_when: *empty
  - name: test
    run: if python3 -c 'import pytest' 2>/dev/null || grep -rqsE '^(async )?def test_' --include='*test*.py' .; then python3 -m pytest; else python3 -m unittest discover -v -s test; fi
    if: { has: [/test/test*.py], lacks: [/test/__init__.py] }
    empty_when: *empty
  - name: test
    run: if python3 -c 'import pytest' 2>/dev/null || grep -rqsE '^(async )?def test_' --include='*test*.py' .; then python3 -m pytest; else python3 -m unittest -v; fi
    if: { has: ["test*.py", "*_test.py"] }
    empty_when: *empty
evidence:
  - The tests pass, and one covers the behaviour that you changed.
  - If the project configures a linter or a type checker, it finds nothing new.
prerequisites: [python3]
leftovers:
  - __pycache__/
  - "*.pyc"
  - "*.egg-info/"
  - .pytest_cache/
  - .mypy_cache/
  - .ruff_cache/
  - .hypothesis/
  - .tox/
  - /.coverage
  - /htmlcov/
