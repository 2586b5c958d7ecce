// Command record keeps what a release stores as test data, in fixtures/stored.
//
//	go run ./devtools/record COMMIT
package main

import (
	"log"
	"os"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: record COMMIT")
	}
	program, err := fixtures.ProgramAt(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	sources, err := fixtures.SourcesAt(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	node, err := fixtures.Node()
	if err != nil {
		log.Fatal(err)
	}
	if err := stored.Record(stored.Of(os.Args[1]), program, sources, node); err != nil {
		log.Fatal(err)
	}
}
