package patcher_test

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

var walks = flag.Int("walks", 2, "how many random walks to take; -short takes one")

// A walk is an app that things happen to at random, with what is known of it
// apart from the program.
type walk struct {
	app
	random  *rand.Rand
	spec    fixtures.Sample // of the release that is installed
	version int
	// want holds the modules as they are without our patch.
	want [3]string
	// spoiled says of each module that someone has edited our insertions.
	spoiled [3]bool
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// events may each find that they have nothing to do.
var events = []struct {
	name   string
	weight int
	happen func(*walk)
}{
	{"apply", 6, func(w *walk) {
		_ = w.run(func() (*patcher.Report, error) {
			return w.tryApply(oneOf(w.random, patcher.Auto, patcher.Auto, patcher.Archive, patcher.Files, patcher.Hook))
		})
	}},
	{"restore", 2, func(w *walk) { _ = w.run(w.tryRestore) }},
	{"repack in place", 1, func(w *walk) {
		_ = w.run(func() (*patcher.Report, error) {
			return patcher.Repack(w.Context(), w.path(appArchive), w.path(appArchive))
		})
	}},
	{"update", 2, (*walk).update},
	{"update of what changed", 2, func(w *walk) {
		i := w.random.IntN(3)
		if _, file := w.module(i); file != "" && w.random.IntN(2) == 0 {
			w.want[i], w.spoiled[i] = "// mended\n"+w.want[i], false
			w.write(file, w.want[i])
		} else if w.spec.Layout == fixtures.Unpacked {
			w.write(appArchive, w.release().read(appArchive))
		}
	}},
	{"another patcher", 2, func(w *walk) {
		i := w.random.IntN(3)
		w.want[i] = "// theirs\n" + w.want[i]
		w.editModule(i, func(text string) string { return "// theirs\n" + text })
		w.write(appHost, w.read(appHost)+"// theirs\n")
	}},
	{"another rule set", 1, func(w *walk) {
		if text, _ := w.module(1); hasPatch(text) {
			w.editModule(1, func(text string) string { return ruleSet.ReplaceAllString(text, "rules 0,") })
		}
	}},
	{"an edit to our insertion", 1, func(w *walk) {
		if text, _ := w.module(2); hasPatch(text) && w.random.IntN(2) == 0 {
			w.spoiled[2] = true
			w.editModule(2, func(text string) string { return strings.Replace(text, "/*r5<*/", "/*r5<*/ ", 1) })
		}
	}},
	{"loss in the backup", 3, func(w *walk) {
		name := appBackup + oneOf(w.random, "", "/manifest.json", "/app.asar", "/original", "/original/dsh-agent-loop.js", "/patched/1.js")
		if strings.Contains(name, ".") && w.has(name) && w.random.IntN(2) == 0 {
			w.write(name, "damaged")
		} else {
			w.remove(name)
		}
	}},
	{"a stray file", 1, func(w *walk) { w.write(appBackup+oneOf(w.random, "/._README.md", "/notes.txt"), "mine") }},
}

var ruleSet = regexp.MustCompile(`rules \w+,`)

func TestRandomWalks(t *testing.T) {
	count := *walks
	if testing.Short() {
		count = 1
	}
	var deck []int
	for i, event := range events {
		deck = append(deck, slices.Repeat([]int{i}, event.weight)...)
	}
	for seed := range uint64(count) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			newPluginUser(t) // so that no plugin of the real user's is in force
			w := &walk{app: app{t, t.TempDir()}, random: rand.New(rand.NewPCG(seed, 12))}
			w.update()
			for range 12 {
				event := events[oneOf(w.random, deck...)]
				t.Logf("%s (%s, pinned %v)", event.name, w.spec.Layout, w.spec.Pinned)
				event.happen(w)
				w.believe(w.status())
				w.fork().getOut(w.random.IntN(2) == 0)
			}
		})
	}
}

// release builds the next version of the app, with the modules that are wanted.
func (w *walk) release() app {
	w.version++
	spec := w.spec
	spec.Version, spec.Host, spec.Edit = fmt.Sprint(w.version), true, func(dir string) error {
		for i, text := range w.want {
			app{w.T, dir}.write(moduleEntry(i), text)
		}
		return nil
	}
	return newApp(w.T, spec)
}

// update installs a release of any layout. It may leave old files, and the host file.
func (w *walk) update() {
	w.spec = fixtures.Sample{Layout: oneOf(w.random, layouts...), Pinned: w.random.IntN(4) == 0}
	for i, text := range fixtures.StandIns {
		w.want[i], w.spoiled[i] = fmt.Sprintf("// version %d\n%s", w.version, text), false
	}
	w.remove(oneOf(w.random, appArchive, appArchive, "resources"))
	files := w.release().files()
	if w.has(appHost) && w.random.IntN(2) == 0 {
		delete(files, appHost)
	}
	for name, text := range files {
		w.write(name, text)
	}
}

// fork returns a copy to try things on.
func (w *walk) fork() *walk {
	fork := *w
	fork.root = w.TempDir()
	for name, text := range w.files() {
		fork.write(name, text)
	}
	return &fork
}

// run runs a command, and checks that a report is true and a refusal has changed nothing.
func (w *walk) run(command func() (*patcher.Report, error)) *msg.Refusal {
	w.Helper()
	before := w.files()
	report, err := command()
	if refusal, ok := errors.AsType[*msg.Refusal](err); ok {
		w.holds(before)
		return refusal
	}
	fixtures.Check(w, err)
	w.believe(report)
	after := w.files()
	for _, files := range []map[string]string{before, after} {
		maps.DeleteFunc(files, func(name, _ string) bool { return !report.Changed && strings.HasPrefix(name, appBackup) })
	}
	if report.HeaderHash == "" && report.Changed == maps.Equal(before, after) {
		w.Fatalf("the report says changed %v, and the files say otherwise", report.Changed)
	}
	return nil
}

// loaded returns the modules as the app would load them, through the hook if that works.
func (w *walk) loaded() (texts []string) {
	var served []string
	for i := range w.want {
		text, _ := w.module(i)
		texts = append(texts, text)
		copied := fmt.Sprintf("%s/patched/%d.js", appBackup, i+1)
		if strings.Contains(w.read(appHost), "hook.cjs") && w.has(appBackup+"/hook.json") && w.has(copied) {
			listed := func(text string) bool {
				return strings.Contains(w.read(appBackup+"/hook.json"), fmt.Sprintf("%x", sha256.Sum256([]byte(text))))
			}
			if listed(text) && listed(w.read(copied)) && !hasPatch(text) {
				served = append(served, w.read(copied))
			}
		}
	}
	if len(served) == len(texts) {
		return served
	}
	return texts
}

// believe checks a report against the bytes.
func (w *walk) believe(report *patcher.Report) {
	w.Helper()
	patched := true
	for i, text := range w.loaded() {
		want := "patched"
		switch {
		case !hasPatch(text):
			want = "unpatched"
		case w.spoiled[i]:
			want = "altered"
		case strings.Contains(text, "rules 0,"):
			want = "outdated"
		}
		if patched = patched && want == "patched"; report.Modules[i].State != want {
			w.Fatalf("module %d is %s; the report: %+v", i, want, report)
		}
	}
	// With every module patched, a header may have yet to catch up.
	if report.Patched != patched && (!patched || !hasNote(report, "incomplete")) {
		w.Fatalf("patched is %v; the report: %+v", patched, report)
	}
	// The loop holds the whole program. e2e/dsh counts the requests that it makes without the other two edits.
	const loop = 1
	if r := report.Retries; r != nil && (report.Patched && !r.InForce || r.InForce && !hasPatch(w.loaded()[loop])) {
		w.Fatalf("patched is %v; the verdict: %+v", patched, r)
	}
}

// getOut follows the hints to a patched app, if asked to, and then to an unpatched one.
func (w *walk) getOut(patchFirst bool) {
	w.Helper()
	apply := func() (*patcher.Report, error) { return w.tryApply("") }
	if patchFirst {
		if next := w.status().Retries.Next.EN; strings.HasPrefix(next, `Run "dsh-retry-five apply"`) {
			if refusal := w.run(apply); refusal != nil {
				w.Fatalf("status says %q, and apply says: %v", next, refusal)
			}
		}
		if w.follow(apply); !w.status().Patched {
			w.Fatalf("after apply: %+v", w.status())
		}
	}
	if w.status().Backup.State == patcher.BackupOK {
		if refusal := w.run(w.tryRestore); refusal != nil {
			w.Fatalf("the backup is said to be fine, and restore says: %v", refusal)
		}
	}
	w.follow(w.tryRestore)
	if w.status().Route != "" && slices.ContainsFunc(w.loaded(), hasPatch) {
		w.follow(w.tryRestore) // One route of two could be undone.
	}
	if !slices.Equal(w.loaded(), w.want[:]) || strings.Contains(w.read(appHost), "retry-five") {
		w.Fatalf("after restore, the modules are %q and the host file is %q", w.loaded(), w.read(appHost))
	}
	if refusal := w.run(apply); refusal != nil {
		w.Fatalf("apply after restore: %v", refusal)
	}
}

// follow runs a command, does what its hint says, and runs it once more.
func (w *walk) follow(command func() (*patcher.Report, error)) {
	w.Helper()
	refusal := w.run(command)
	switch {
	case refusal == nil:
		return
	case strings.Contains(refusal.Hint.EN, "run restore"):
		w.follow(w.tryRestore)
	case strings.Contains(refusal.Hint.EN, "reinstall") && slices.Contains(w.spoiled[:], true):
		w.remove("resources")
		w.update()
	default:
		w.Fatalf("a dead end: %v; hint: %s", refusal, refusal.Hint.EN)
	}
	if again := w.run(command); again != nil {
		w.Fatalf("the hint %q led from %q to %q", refusal.Hint.EN, refusal, again)
	}
}
