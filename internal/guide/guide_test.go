//go:build unix

package guide_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
	"dsh-retry-five/internal/cli"
	"dsh-retry-five/internal/guide"
	"dsh-retry-five/internal/ptytest"
	"dsh-retry-five/patcher"
)

const (
	enter     = "\r"
	choose    = "or type your choice:"
	done      = "Done: retries are on"
	keep      = "Keep retries on after updates, by adding the plugin?"
	unused    = "as its home yet"
	billed    = "Retries can be billed"
	closeIt   = "Press Enter to close this window."
	ownWindow = "DSH_RETRY_FIVE_OWN_WINDOW=1"
)

// With FOUND set, the test binary is the program, and finds just those installs.
func TestMain(m *testing.M) {
	if found, ok := os.LookupEnv("FOUND"); ok {
		guide.FindOnly(filepath.SplitList(found))
		os.Exit(cli.Run(os.Args[1:], "test"))
	}
	m.Run()
}

// A computer has a home of its own, and no Node unless env says otherwise.
type computer struct {
	*testing.T
	home  string
	found []string
	env   []string
}

func newComputer(t *testing.T) *computer {
	t.Parallel()
	home, err := filepath.EvalSymlinks(t.TempDir())
	fixtures.Check(t, err)
	return &computer{T: t, home: home}
}

// install makes an install that the guide finds.
func (c *computer) install(name string, sample fixtures.Sample) string {
	root := filepath.Join(c.home, name)
	sample.StandIn = !sample.Runnable
	fixtures.Check(c, sample.Build(root))
	c.found = append(c.found, root)
	return root
}

func (c *computer) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	fixtures.Check(c, err)
	cmd := exec.Command(self, args...)
	cmd.Dir = c.home
	cmd.Env = append([]string{"HOME=" + c.home, "PATH=" + c.home, "LANG=en_US.UTF-8", "DSH_HOME=" + filepath.Join(c.home, "dsh-home"),
		"XDG_CONFIG_HOME=" + c.home, "FOUND=" + strings.Join(c.found, ":")}, c.env...)
	return cmd
}

func (c *computer) start(args ...string) *ptytest.Terminal {
	return ptytest.Start(c.T, c.command(args...))
}

// guide starts the guide in English.
func (c *computer) guide(args ...string) *ptytest.Terminal {
	return c.start(append([]string{"guide", "--lang=en"}, args...)...)
}

// holds asks the status command what is in place.
func (c *computer) holds(root string, patch, plugin bool, flags ...string) {
	c.Helper()
	for route, want := range map[patcher.Route]bool{patcher.Auto: patch, patcher.Plugin: plugin} {
		cmd := c.command(append([]string{"status", "--route", string(route), root}, flags...)...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != map[bool]int{true: 0, false: 3}[want] {
			c.Errorf("want %v by the route %s:\n%s", want, route, out)
		}
	}
}

// write puts a file in DSH's home.
func (c *computer) write(name, text string) {
	name = filepath.Join(c.home, "dsh-home", name)
	fixtures.Check(c, cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)))
}

// answer waits for a menu that shows each text in turn, then types keys and Enter.
func answer(term *ptytest.Terminal, keys string, texts ...string) {
	term.Expect(append(texts, choose)...)
	term.Type(keys + enter)
}

func TestEnterAloneTurnsOnThenChecksAndUndoes(t *testing.T) {
	c := newComputer(t)
	root := c.install("DSH Desktop", fixtures.Sample{})
	term := c.guide()
	answer(term, "", "DSH Desktop 0.5.0", root, "Retries are not in force", "1 Turn retries on", "Patches", "keeps a backup")
	term.Expect("Not tested: no Node", keep, "1 Yes", "a row to DSH's configuration", "names of its plugins", "DeepSeek", choose)
	c.holds(root, true, false)
	term.Type(enter)
	answer(term, "", unused)
	term.Expect("-----", done, "stay on when DSH updates", billed)
	if screen := term.Exit(0); strings.Contains(screen, closeIt) {
		t.Error("it asks for Enter in a window that is not its own")
	}
	c.holds(root, true, true)

	term = c.guide()
	answer(term, "", "Retries are in force: the files are patched", "The plugin stands aside", "1 Check")
	term.Expect("Retries are on, but they could not be tested", billed)
	term.Exit(0)

	term = c.guide()
	answer(term, "2", "2 Undo: take out the patch and the plugin")
	term.Expect("Undone")
	term.Exit(0)
	c.holds(root, false, false)
}

func TestThePatchStaysIfThePluginIsNotWanted(t *testing.T) {
	for name, keys := range map[string]string{"no": "2" + enter, "q": "q" + enter, "Ctrl-C": "\x03", "Ctrl-D": "\x04"} {
		t.Run(name, func(t *testing.T) {
			c := newComputer(t)
			root := c.install("DSH", fixtures.Sample{})
			term := c.guide()
			answer(term, "")
			term.Expect(keep, "2 No", choose)
			term.Type(keys)
			term.Expect("-----", done, "After each update of DSH, run this again.", billed)
			if screen := term.Exit(0); strings.Contains(screen, "Nothing was changed") {
				t.Errorf("it denies the patch:\n%s", screen)
			}
			c.holds(root, true, false)
		})
	}
}

func TestThePatchStaysIfThePluginIsRefused(t *testing.T) {
	c := newComputer(t)
	root := c.install("dsh", fixtures.Sample{Layout: fixtures.NPM})
	c.write("profiles/web/package.json", "{}")
	c.write("retry-five/package.json", `{"name": "theirs"}`)
	term := c.guide()
	answer(term, "")
	answer(term, "", keep)
	term.Expect("Problem:", "-----", "The plugin was not installed: move it away", done, "After each update")
	term.Exit(1)
	c.holds(root, true, false)
}

func TestProgressAndTheRealTest(t *testing.T) {
	c := newComputer(t)
	node := fixtures.Must(t, func() (string, error) {
		return fixtures.FewCases(t.TempDir(), "pi-ai/succeeds-on-1", "pi-ai/http-401")
	})
	c.install("DSH", fixtures.Sample{Layout: fixtures.NPM, Runnable: true})
	c.env = []string{ownWindow}
	term := c.guide("--node", node)
	answer(term, "")
	term.Expect("Testing on this computer")
	term.Type(enter + enter + enter) // impatience must neither add the plugin nor close the window
	answer(term, "2", "tests passed", keep)
	term.Expect(done, "After each update", closeIt)
	term.Stays()
	term.Type(enter)
	term.Exit(0)

	c.env = nil
	term = c.guide("--node", node)
	answer(term, "", "1 Check")
	term.Expect("tests passed", "Retries are on, and they work.")
	term.Exit(0)
}

func TestPluginInAnotherHome(t *testing.T) {
	c := newComputer(t)
	root, home := c.install("dsh", fixtures.Sample{Layout: fixtures.NPM}), filepath.Join(c.home, "别处")
	fixtures.Check(c, os.MkdirAll(filepath.Join(home, "profiles"), 0o755))
	term := c.guide()
	answer(term, "")
	answer(term, "", keep)
	answer(term, "2", "~/dsh-home "+unused, "home is another folder")
	term.Expect("Folder:")
	term.Type("nowhere" + enter)
	term.Expect("nowhere does not exist", "Folder:")
	term.Type(home + enter)
	term.Expect(done)
	term.Exit(0)
	c.holds(root, true, false)
	c.env = []string{"DSH_HOME=" + home}
	c.holds(root, true, true)
}

func TestAsksBeforeUsingATypedFolderThatHoldsNoSettings(t *testing.T) {
	c := newComputer(t)
	root := c.install("dsh", fixtures.Sample{Layout: fixtures.NPM})
	term := c.guide()
	answer(term, "")
	answer(term, "", keep)
	answer(term, "2", "~/dsh-home "+unused, "home is another folder")
	term.Expect("Folder:")
	term.Type(root + enter) // the install, mistaken for the home
	answer(term, "q", root, unused)
	term.Exit(0)
	if _, err := os.Stat(filepath.Join(root, "cordis.patch.yml")); err == nil {
		t.Error("the plugin went into the install")
	}
}

// both makes an install with the patch and the plugin, and returns its home.
func (c *computer) both() (root, home string) {
	root, home = c.install("dsh", fixtures.Sample{Layout: fixtures.NPM}), filepath.Join(c.home, "dsh-home")
	fixtures.Check(c, cmp.Or(os.MkdirAll(filepath.Join(home, "profiles", "web"), 0o755),
		c.command("apply", "--no-test", root).Run(), c.command("apply", "--no-test", "--route=plugin", root).Run()))
	return root, home
}

func TestUndoSaysWhatItCouldNotTakeOut(t *testing.T) {
	c := newComputer(t)
	root, home := c.both()
	rows, shared := filepath.Join(home, "cordis.patch.yml"), filepath.Join(c.home, "shared.yml")
	fixtures.Check(c, cmp.Or(os.Rename(rows, shared), os.Symlink(shared, rows)))
	term := c.guide()
	answer(term, "2", "2 Undo")
	term.Expect("is a link", "-----", "The patch is undone, but the plugin is still there: replace the link")
	term.Exit(1)
	c.holds(root, false, true)
}

// Whoever has the plugin is not asked again, and whoever has only that gets no patch.
func TestBringsUpToDateWhatIsThere(t *testing.T) {
	for name, patched := range map[string]bool{"both": true, "the plugin alone": false} {
		t.Run(name, func(t *testing.T) {
			c := newComputer(t)
			root := filepath.Join(c.home, "DSH")
			c.write("profiles/web/package.json", "{}")
			extract := stored.Second.Unpatched
			if patched {
				extract = stored.Second.Patched
			}
			home := filepath.Join(c.home, "dsh-home")
			fixtures.Check(c, cmp.Or(extract("archive", root), stored.Second.Plugin(home)))
			term := c.guide(root, "--home", home)
			answer(term, "", "1 Bring retries up to date")
			term.Expect(done, "stay on when DSH updates")
			term.Exit(0)
			c.holds(root, patched, true, "--home", home)
		})
	}
}

func TestBrokenPluginBehindThePatchIsOfferedAgain(t *testing.T) {
	c := newComputer(t)
	root, home := c.both()
	fixtures.Check(c, os.Remove(filepath.Join(home, "retry-five/plugin.mjs")))
	term := c.guide()
	answer(term, "2", "Retries are in force: the files are patched", "2 Keep retries on after updates")
	answer(term, "", "1 Yes, add the plugin")
	term.Expect(done)
	term.Exit(0)
	c.holds(root, true, true)
}

func TestAppImageIsCheckedInTheHomeThatIsTyped(t *testing.T) {
	c := newComputer(t)
	app, home := filepath.Join(c.home, "DSH.AppImage"), filepath.Join(c.home, "elsewhere")
	fixtures.Check(c, cmp.Or(os.WriteFile(app, nil, 0o755), os.Mkdir(home, 0o755)))
	c.env = []string{"DSH_HOME="}
	term := c.guide(app)
	answer(term, "2", "only the plugin can serve it", "2 Check")
	term.Expect("Folder:")
	term.Type(home + enter)
	answer(term, "", "holds no plugin", "What would you like")
	answer(term, "", "AppImage", "1 Yes, add the plugin")
	answer(term, "", unused)
	term.Expect("Not tested", done)
	term.Exit(0)
	c.env = []string{"DSH_HOME=" + home}
	fixtures.Check(c, c.command("status", "--route=plugin", app).Run())
}

func TestOffersThePluginForAPinnedApp(t *testing.T) {
	c := newComputer(t)
	root := c.install("DSH", fixtures.Sample{Platform: "windows", Pinned: true})
	term := c.guide()
	answer(term, "")
	answer(term, "", "integrity fuse", "1 Yes, add the plugin")
	answer(term, "", unused)
	term.Expect(done)
	term.Exit(0)
	c.holds(root, false, true)
}

func TestNoPermission(t *testing.T) {
	c := newComputer(t)
	root := c.install("DSH", fixtures.Sample{})
	cmd, resources := c.command("guide", "--lang=en"), filepath.Join(root, "resources")
	fixtures.Check(c, os.Chmod(resources, 0o555))
	t.Cleanup(func() { fixtures.Check(c, os.Chmod(resources, 0o755)) })
	if os.Geteuid() == 0 { // who may write anywhere
		copied := filepath.Join(c.home, "program")
		fixtures.Check(c, cmp.Or(exec.Command("cp", cmd.Path, copied).Run(), os.Chmod(filepath.Dir(c.home), 0o755)))
		cmd.Path, cmd.SysProcAttr = copied, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	term := ptytest.Start(t, cmd)
	answer(term, "")
	answer(term, "2", "permission denied", "1 Yes, add the plugin", "2 Tell me how")
	term.Expect("Nothing was changed:", "run this again")
	term.Exit(1)
	c.holds(root, false, false)
}

func TestReleaseThatDoesNotFit(t *testing.T) {
	c := newComputer(t)
	root := c.install("dsh", fixtures.Sample{Layout: fixtures.NPM})
	fixtures.Check(c, os.WriteFile(filepath.Join(root, "node_modules/@deepseek-ai/dsh-agent-loop/lib/index.js"), []byte("export {}\n"), 0o644))
	term := c.guide()
	answer(term, "")
	answer(term, "2", "do not fit this release", "1 Yes, add the plugin", "2 Show a report")
	term.Expect("guard-stream", "whoever")
	term.Exit(1)
}

func TestDoesNotSayDoneWhileRetriesAreDisabled(t *testing.T) {
	c := newComputer(t)
	c.install("dsh", fixtures.Sample{Layout: fixtures.NPM})
	home := filepath.Join(c.home, "dsh-home")
	fixtures.Check(c, cmp.Or(os.Mkdir(home, 0o755), os.WriteFile(filepath.Join(home, "cordis.patch.yml"), []byte("- {id: llm-retry, disabled: true}\n"), 0o644)))
	term := c.guide()
	answer(term, "")
	term.Expect("-----", "Retries are not in force", "remove the row")
	if screen := term.Exit(1); strings.Contains(screen, done) {
		t.Errorf("it says that it is done:\n%s", screen)
	}
}

func TestSeveralInstalls(t *testing.T) {
	c := newComputer(t)
	first := c.install("one", fixtures.Sample{Version: "1.0.0"})
	second := c.install("two\x1b[2J", fixtures.Sample{Version: "2.0.0"})
	broken := c.install("three", fixtures.Sample{})
	fixtures.Check(c, cmp.Or(c.command("apply", "--no-test", first).Run(), os.WriteFile(filepath.Join(broken, "resources/app.asar"), nil, 0o644)))
	term := c.guide()
	answer(term, "9", "1 DSH Desktop 1.0.0: Retries are in force", first, "2 DSH Desktop 2.0.0: Retries are not in force", `two\x1b[2J`, broken)
	answer(term, "２", "not in the list") // as a Chinese input method types it
	answer(term, "")
	answer(term, "2", keep)
	term.Expect(done)
	if strings.Contains(term.Exit(0), "\x1b") {
		t.Error("an ESC reached the terminal")
	}
	c.holds(second, true, false)
}

func TestAsksForTheFolder(t *testing.T) {
	c := newComputer(t)
	root := c.install("我的 it's DSH", fixtures.Sample{})
	c.found = nil
	for _, typed := range []string{
		root,
		`"` + root + `"`,
		"“" + root + "”",
		regexp.MustCompile(`[ ']`).ReplaceAllString(root, `\$0`) + " ", // dragged on macOS
		"'" + strings.ReplaceAll(root, "'", `'\''`) + "' ",             // dragged on Linux
	} {
		term := c.guide()
		term.Expect("None was found", "Folder:")
		term.Type(enter)
		term.Expect("None was found", "Folder:")
		term.Type("nowhere" + enter)
		term.Expect("nowhere does not exist", "Folder:")
		term.Type(typed + enter)
		answer(term, "q", "Retries are not in force")
		term.Exit(0)
	}
}

func TestLeavingChangesNothing(t *testing.T) {
	c := newComputer(t)
	root := c.install("DSH", fixtures.Sample{})
	c.env = []string{ownWindow}
	for _, keys := range []string{"q" + enter, "Ｑ" + enter, "\x03", "\x04"} {
		term := c.guide()
		term.Expect(choose)
		term.Type(keys)
		term.Expect("Nothing was changed.")
		term.Exit(0)
	}
	c.holds(root, false, false)
}

// running makes an install, and starts its app.
func (c *computer) running() (root string, app *exec.Cmd) {
	if runtime.GOOS != "linux" {
		c.Skip("the stand-in app is a Linux one")
	}
	root = c.install("DSH", fixtures.Sample{Host: true})
	app = exec.CommandContext(c.Context(), filepath.Join(root, "dsh-desktop"), "600")
	fixtures.Check(c, cmp.Or(exec.Command("cp", "/bin/sleep", app.Path).Run(), app.Start()))
	return root, app
}

func TestAPluginThatWaitsForARestartOutlivesUpdatesToo(t *testing.T) {
	c := newComputer(t)
	c.running()
	c.write("retry-five/package.json", `{"name": "dsh-retry-five"}`)
	term := c.guide("--home", filepath.Join(c.home, "dsh-home"))
	answer(term, "", "only part of the plugin", "1 Bring retries up to date")
	term.Expect("once you quit DSH completely and start it again", "stay on when DSH updates")
	term.Exit(0)
}

func TestWaitsForTheAppToBeQuit(t *testing.T) {
	c := newComputer(t)
	root, app := c.running()
	waiting := func() *ptytest.Terminal {
		term := c.guide()
		answer(term, "")
		term.Expect("DSH is running. Please quit it")
		return term
	}
	term := waiting()
	term.Type("\x03")
	term.Expect("Nothing was changed.")
	term.Exit(1)

	term = waiting()
	c.holds(root, false, false)
	fixtures.Check(c, app.Process.Kill())
	_ = app.Wait()
	answer(term, "2", keep)
	term.Expect(done)
	term.Exit(0)
	c.holds(root, true, false)
}

func TestMacAppMustHaveBeenOpened(t *testing.T) {
	c := newComputer(t)
	root := c.install("DSH Desktop.app", fixtures.Sample{Platform: "darwin"})
	term := c.guide()
	answer(term, "")
	answer(term, "2", "Have you opened DSH")
	term.Expect("Nothing was changed: open DSH once")
	term.Exit(0)
	c.holds(root, false, false)

	term = c.guide()
	answer(term, "")
	answer(term, "", "Have you opened DSH")
	answer(term, "2", keep)
	term.Exit(0)
	c.holds(root, true, false)
}

func TestChinese(t *testing.T) {
	c := newComputer(t)
	c.install("DSH", fixtures.Sample{})
	term := c.guide()
	answer(term, "5", "5 中文")
	for _, texts := range [][]string{{"重试未生效", "开启重试", "English"}, {"加装插件", "DSH 数据目录"}, {"DSH 数据目录"}} {
		term.Expect(append(texts, "输入你的选择：")...)
		term.Type(enter)
	}
	term.Expect("完成：重试已开启", "可能产生费用")
	_, screen, _ := strings.Cut(term.Exit(0), "重试未生效")
	if english := regexp.MustCompile(`[a-z]+ [a-z]+ [a-z]+|%!|主目录`).FindString(screen); english != "" {
		t.Errorf("%q is in:\n%s", english, screen)
	}
}

// The launcher is the file that the macOS archives hold.
func TestDoubleClickAndDrop(t *testing.T) {
	c := newComputer(t)
	c.install("found", fixtures.Sample{Version: "1.0.0"})
	dropped := c.install("dropped", fixtures.Sample{Version: "2.0.0"})
	c.found = c.found[:1]
	dir := filepath.Join(c.home, "下载 it's here")
	launcher := filepath.Join(dir, "Guide.command")
	fixtures.Check(c, cmp.Or(os.Mkdir(dir, 0o755), os.Symlink(c.command().Path, filepath.Join(dir, "dsh-retry-five")),
		os.Symlink(filepath.Join(fixtures.Checkout(), "devtools/release/Guide.command"), launcher)))
	c.env = []string{"PATH=/usr/bin:/bin"}

	for version, args := range map[string][]string{"1.0.0": nil, "2.0.0": {dropped}} {
		cmd := c.command(args...)
		cmd.Path = launcher
		term := ptytest.Start(t, cmd)
		term.Expect("DSH Desktop "+version, " q ")
		term.Type("q" + enter)
		term.Exit(0)
	}
}

func TestNothingElseAsks(t *testing.T) {
	c := newComputer(t)
	root := c.install("DSH", fixtures.Sample{})
	term := c.start()
	term.Expect("dsh-retry-five guide [ROOT]")
	term.Exit(0)
	c.start(root).Exit(2)
	c.guide("--json").Exit(2)

	c.env = []string{ownWindow}
	c.start("status", root).Exit(3)
	for code, args := range map[int][]string{0: nil, 2: {"guide"}} {
		piped := c.command(args...)
		piped.Stdin = strings.NewReader("\n\n\n")
		ptytest.Start(t, piped).Exit(code)
	}
	c.holds(root, false, false)
}
