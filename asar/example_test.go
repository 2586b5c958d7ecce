package asar_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"strings"

	"dsh-retry-five/asar"
)

func Example() {
	// For an archive on disk, use asar.OpenReader.
	src := strings.NewReader("\x04\x00\x00\x00\x38\x00\x00\x00\x34\x00\x00\x00\x2d\x00\x00\x00" +
		`{"files":{"main.js":{"size":7,"offset":"0"}}}` + "\x00\x00\x00" + "start()")
	r, err := asar.NewReader(src, src.Size(), nil)
	if err != nil {
		log.Fatal(err)
	}
	script, err := fs.ReadFile(r, "main.js")
	if err != nil {
		log.Fatal(err)
	}

	w, err := r.Replace(map[string][]byte{"main.js": append(script, "; more()"...)})
	if err != nil {
		log.Fatal(err)
	}
	var dst bytes.Buffer
	if _, err := w.WriteTo(&dst); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", dst.Bytes()[16:])
	// Output: "{\"files\":{\"main.js\":{\"size\":15,\"offset\":\"7\"}}}\x00\x00start()start(); more()"
}
