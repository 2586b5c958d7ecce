package plugin

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"dsh-retry-five/fixtures"
)

// withDSH runs a script in which read(FILE) is the real DSH's reader of patch
// files, and guard(ENTRY, PROCESS) evaluates a guard with only process in scope.
func withDSH(t *testing.T, script string, args ...string) {
	t.Helper()
	const prelude = `import assert from 'node:assert/strict'
		import { runInNewContext } from 'node:vm'
		import { loadOptionalPatches } from '@deepseek-ai/dsh-app-boot'
		const args = process.argv.slice(1)
		const read = file => loadOptionalPatches('dsh', file)
		const guard = (entry, process) => runInNewContext(entry.disabled.__jsExpr, { process });`
	cmd := exec.Command(fixtures.Must(t, fixtures.Node), append([]string{"--input-type=module", "-e", prelude + script, "--"}, args...)...)
	cmd.Dir = fixtures.Must(t, fixtures.V021.Tree)
	_, err := fixtures.Run(cmd)
	fixtures.Check(t, err)
}

func TestDSHReadsTheSameRowsAndOurs(t *testing.T) {
	var homes []string
	for i, tt := range samples {
		dir := filepath.Join(t.TempDir(), fmt.Sprint(i))
		homes = append(homes, installed(t, dir, files{PatchFile: tt.before, "before.yml": tt.before}).Dir)
	}
	withDSH(t, `for (const home of args) {
		const rows = read(home + '/cordis.patch.yml'), ours = row => row.insert?.[0].id === 'retry-five'
		assert.equal(rows.filter(ours).length, 1, home)
		assert.deepEqual(rows.filter(row => !ours(row)), read(home + '/before.yml'), home)
	}`, homes...)
}

func TestThePathStaysText(t *testing.T) {
	awkward := []string{"张三 的 😀", "a #b", "O'Brien", "100%41", "${x} `y` & [z], {w}"}
	if runtime.GOOS != "windows" {
		awkward = append(awkward, `"); throw 1; ("`, "a: b?c", "line\nbreak\u2028\t")
	}
	var homes []string
	for _, name := range awkward {
		for _, before := range []string{"[]", "[ ]"} {
			homes = append(homes, installed(t, filepath.Join(t.TempDir(), name), files{PatchFile: before}).Dir)
		}
	}
	withDSH(t, `import { rmSync } from 'node:fs'
	for (const home of args) {
		const [entry] = read(home + '/cordis.patch.yml')[0].insert
		assert.equal((await import(entry.name)).name, 'retry-five')
		assert.equal(guard(entry, process), false, home)
		rmSync(home + '/retry-five', { recursive: true })
		assert.equal(guard(entry, process), true, home)
	}`, homes...)
}

func TestWindowsPathsStayText(t *testing.T) {
	var args []string
	for _, module := range []string{"C:/Users/张 O'Brien #1/.dsh/" + ModuleFile, "//server/share$/new 100%/" + ModuleFile} {
		r, err := newRow(module)
		fixtures.Check(t, err)
		args = append(args, filepath.Join(write(t, t.TempDir(), files{PatchFile: create(r)}).Dir, PatchFile), module)
	}
	withDSH(t, `import { fileURLToPath } from 'node:url'
	while (args.length) {
		const [file, module] = args.splice(0, 2), [entry] = read(file)[0].insert
		assert.equal(fileURLToPath(entry.name, { windows: true }), module.replaceAll('/', '\\'))
		assert.equal(guard(entry, { getBuiltinModule: () => ({ existsSync: path => path === module }) }), false)
	}`, args...)
}
