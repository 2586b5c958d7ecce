// Command bundlegen writes plugin/plugin.mjs, the code of the package that DSH
// installs itself, from the same TypeScript as the patch.
//
//	go run ./patcher/internal/bundlegen [-amend]
//
// If the code has changed, it raises the package's version, unless that was
// raised by hand already. With -amend it keeps the version, which is right only
// while no release holds it.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/internal/rules"
)

// The files, from the top of the repository.
const (
	moduleFile   = "plugin/plugin.mjs"
	manifestFile = "plugin/package.json"
	// knownFile holds the version that the program calls current.
	knownFile = "patcher/internal/plugin/profile.go"
	// recordFile holds a version, and the SHA-256 of that version's code.
	recordFile = "patcher/internal/bundlegen/record.txt"
)

func main() {
	log.SetFlags(0)
	amend := flag.Bool("amend", false, "keep the version, which no release holds yet")
	flag.Parse()
	code, err := rules.Bundle()
	if err == nil {
		err = generate(fixtures.Checkout(), code, *amend)
	}
	if err != nil {
		log.Fatal("error: ", err)
	}
}

// generate makes code the package's, in the repository at top.
func generate(top string, code []byte, amend bool) error {
	manifest, manifestErr := os.ReadFile(filepath.Join(top, manifestFile))
	recorded, recordErr := os.ReadFile(filepath.Join(top, recordFile))
	known, knownErr := os.ReadFile(filepath.Join(top, knownFile))
	var described struct{ Version string }
	if err := cmp.Or(manifestErr, recordErr, knownErr, json.Unmarshal(manifest, &described)); err != nil {
		return err
	}
	version := described.Version
	if !amend && bytes.HasPrefix(recorded, []byte(version+" ")) && !bytes.Equal(recorded, record(version, code)) {
		series := strings.TrimPrefix(semver.MajorMinor("v"+version), "v") + "."
		patch, err := strconv.Atoi(strings.TrimPrefix(version, series))
		if err != nil {
			return fmt.Errorf("cannot raise the version %q: %w", version, err)
		}
		version = series + strconv.Itoa(patch+1)
		manifest = bytes.Replace(manifest, []byte(`"`+described.Version+`"`), []byte(`"`+version+`"`), 1)
	}
	known = regexp.MustCompile(`packageVersion = ".*"`).ReplaceAllLiteral(known, fmt.Appendf(nil, "packageVersion = %q", version))
	return errors.Join(
		os.WriteFile(filepath.Join(top, knownFile), known, 0o644),
		os.WriteFile(filepath.Join(top, moduleFile), code, 0o644),
		os.WriteFile(filepath.Join(top, manifestFile), manifest, 0o644),
		os.WriteFile(filepath.Join(top, recordFile), record(version, code), 0o644))
}

func record(version string, code []byte) []byte {
	return fmt.Appendf(nil, "%s %x\n", version, sha256.Sum256(code))
}
