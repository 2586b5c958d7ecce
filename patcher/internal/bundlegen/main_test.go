package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher/internal/rules"
)

const remedy = "run: go run ./patcher/internal/bundlegen"

func read(t *testing.T, top, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(top, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func manifest(t *testing.T, top string) (fields map[string]any) {
	t.Helper()
	if err := json.Unmarshal(read(t, top, manifestFile), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

func TestThePackageIsNotBehind(t *testing.T) {
	code, err := rules.Bundle()
	if err != nil || !bytes.Equal(read(t, fixtures.Checkout(), moduleFile), code) {
		t.Errorf("%s is not what the TypeScript gives (%v); %s", moduleFile, err, remedy)
	}
}

func TestTheCodeIsThatOfItsVersion(t *testing.T) {
	top := fixtures.Checkout()
	have := record(manifest(t, top)["version"].(string), read(t, top, moduleFile))
	if want := read(t, top, recordFile); !bytes.Equal(have, want) {
		t.Errorf("the package is\n%sbut the record is\n%s%s", have, want, remedy)
	}
}

// A dependency needs a registry, pnpm blocks scripts, and with engines or peers
// DSH switches the package off after an update.
func TestTheManifestAsksForNothing(t *testing.T) {
	have := slices.Sorted(maps.Keys(manifest(t, fixtures.Checkout())))
	if want := []string{"description", "dsh", "exports", "icon", "license", "name", "type", "version"}; !slices.Equal(have, want) {
		t.Errorf("%s has the fields %q, want %q", manifestFile, have, want)
	}
}

func TestTheVersionRisesWithTheCode(t *testing.T) {
	for name, c := range map[string]struct {
		version, code string
		amend         bool
		want          string
	}{
		"the same code":  {"1.2.9", "old", false, "1.2.9"},
		"new code":       {"1.2.9", "new", false, "1.2.10"},
		"amended":        {"1.2.9", "new", true, "1.2.9"},
		"raised by hand": {"2.0.0", "new", false, "2.0.0"},
	} {
		top := t.TempDir()
		if err := cmp.Or(os.CopyFS(top, fstest.MapFS{
			manifestFile: {Data: []byte(`{"version": "` + c.version + `"}`)},
			knownFile:    {Data: []byte(`const packageVersion = "1.2.9"`)},
			recordFile:   {Data: record("1.2.9", []byte("old"))},
		}), generate(top, []byte(c.code), c.amend)); err != nil {
			t.Fatal(err)
		}
		version, code, recorded := manifest(t, top)["version"], read(t, top, moduleFile), read(t, top, recordFile)
		if version != c.want || string(code) != c.code || !bytes.Equal(recorded, record(c.want, code)) {
			t.Errorf("%s: got %s with the code %q and the record %q, want %s", name, version, code, recorded, c.want)
		}
		if known := read(t, top, knownFile); string(known) != `const packageVersion = "`+c.want+`"` {
			t.Errorf("%s: the program has %s, want %s", name, known, c.want)
		}
	}
}
