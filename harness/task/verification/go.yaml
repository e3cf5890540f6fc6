id: go
version: 1
when: The project has a go.mod at its root.
if: { has: [/go.mod] }
commands:
  - run: go test ./...
    if: { has: ["*_test.go"] }
evidence:
  - The tests pass, and one covers the behaviour that you changed.
  - gofmt and go vet find nothing new.
prerequisites: [go]
leftovers: [/coverage.out, /cover.out]
