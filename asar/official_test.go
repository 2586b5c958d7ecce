package asar_test

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/asar"
	"dsh-retry-five/fixtures"
)

const blockSize = 4 << 20

// TestOfficial reads what @electron/asar packs, and has it read what we write.
func TestOfficial(t *testing.T) {
	fixtures.NeedsDownload(t)
	files := map[string]string{
		"lib/index.js":    "twin",
		"lib/twin.js":     "twin",
		"lib/empty":       "",
		"lib/files":       "a file named files",
		"lib/link":        "a file named link",
		"中文 目录/😀.js":      "你好",
		"block.bin":       strings.Repeat("b", blockSize),
		"native/a.node":   "unpacked",
		"native/b.node":   "unpacked too",
		"bin/run":         "#!/bin/sh",
		"deep/er/file.js": "deep",
	}
	replaced := map[string]string{
		"lib/index.js":    "no longer a twin",
		"lib/empty":       strings.Repeat("x", blockSize+1),
		"中文 目录/😀.js":      "",
		"native/a.node":   "unpacked, and longer",
		"bin/run":         strings.Repeat("y", blockSize),
		"deep/er/file.js": "through a link",
	}
	src := t.TempDir()
	for name, data := range files {
		writeFile(t, filepath.Join(src, name), data)
	}
	fixtures.Check(t, os.Chmod(filepath.Join(src, "bin/run"), 0o755))
	fixtures.Check(t, os.Symlink("../deep/er", filepath.Join(src, "lib/shortcut")))

	for _, tool := range []string{"@electron/asar", "asar3"} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			in, out := filepath.Join(t.TempDir(), "app.asar"), filepath.Join(t.TempDir(), "app.asar")
			headerHash, err := fixtures.ToolScript(`
				import { hash } from 'node:crypto'
				const [tool, src, archive] = process.argv.slice(1), asar = await import(tool)
				await asar.createPackageWithOptions(src, archive, { unpackDir: 'native' })
				process.stdout.write(hash('sha256', asar.getRawHeader(archive).headerString))`, tool, src, in)
			fixtures.Check(t, err)
			r := openFile(t, in)
			equal(t, "header hash", r.HeaderHash(), headerHash)
			wantFiles(t, &r.Reader, files)
			entry, err := r.Entry("native")
			fixtures.Check(t, err)
			equal(t, "folder", entry, asar.Entry{Path: "native", Unpacked: true})

			request := bodies(replaced)
			request["lib/shortcut/file.js"] = request["deep/er/file.js"]
			delete(request, "deep/er/file.js")
			w, err := r.Replace(request)
			fixtures.Check(t, err)
			dst, err := os.Create(out)
			fixtures.Check(t, err)
			_, err = w.WriteTo(dst)
			fixtures.Check(t, errors.Join(err, dst.Close()))
			want := maps.Clone(files)
			maps.Copy(want, replaced)
			for _, name := range []string{"native/a.node", "native/b.node"} {
				writeFile(t, filepath.Join(out+".unpacked", name), want[name])
			}
			wantFiles(t, &openFile(t, out).Reader, want)

			extracted := t.TempDir()
			headerHash, err = fixtures.ToolScript(readBack, slices.Concat(
				[]string{tool, in, out, extracted}, slices.Collect(maps.Keys(replaced)))...)
			fixtures.Check(t, err)
			equal(t, "new header hash", w.HeaderHash(), headerHash)
			for name, data := range want {
				have, err := os.ReadFile(filepath.Join(extracted, name))
				if err != nil || !bytes.Equal(have, []byte(data)) {
					t.Errorf("extracted %s: %.20q, %v; want %.20q", name, have, err, data)
				}
			}
		})
	}
}

// readBack extracts an archive, and asserts that its header differs from the
// original's only in the named files, whose integrity is as the packer computes it.
const readBack = `
	import assert from 'node:assert/strict'
	import { hash } from 'node:crypto'
	import { getFileIntegrityFromBuffer } from './node_modules/@electron/asar/lib/integrity.js'
	const [tool, before, after, dest, ...names] = process.argv.slice(1), asar = await import(tool)
	asar.extractAll(after, dest)
	const want = asar.getRawHeader(before).header, have = asar.getRawHeader(after)
	for (const name of names) {
		const find = header => name.split('/').reduce((dir, part) => dir.files[part], header)
		const data = asar.extractFile(after, name), entry = find(want)
		Object.assign(entry, { size: data.length, integrity: getFileIntegrityFromBuffer(data) })
		if (!entry.unpacked) entry.offset = find(have.header).offset
	}
	assert.equal(have.headerString, JSON.stringify(want))
	process.stdout.write(hash('sha256', have.headerString))`
