package history

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestCounting(t *testing.T) {
	doubt, auth := retry(ourKey, "DOUBTFUL_REPLY"), retry(ourKey, "AUTH")
	earlierDoubt := strings.Replace(retry(ourKey, "MALFORMED_RESPONSE"), `"m"`, `"The model sent a tool call that was cut short"`, 1)
	const thought = `{"type":"reasoning","text":"hm"}`
	mute := said(thought + `,{"type":"text","text":" \n"}`)
	for name, c := range map[string]struct {
		events string
		want   Totals
	}{
		"a turn that goes well":          {completed, Totals{Turns: 1}},
		"a turn that is still running":   {attempt(5) + auth, Totals{Retries: 1, WastedTokens: 5}},
		"a rescue":                       {auth + auth + completed, Totals{Turns: 1, Rescued: 1, Retries: 2}},
		"a rescue in an earlier step":    {auth + nextStep + completed, Totals{Turns: 1, Rescued: 1, Retries: 1}},
		"a rescue, and the next turn":    {auth + completed + begin + completed, Totals{Turns: 2, Rescued: 1, Retries: 1}},
		"a rescue with longer waits":     {retry(`["normal",5,[],5000,120000,0.1]`, "QUOTA") + completed, Totals{Turns: 1, Rescued: 1, Retries: 1}},
		"what DSH would retry too":       {retry(ourKey, "SERVER") + completed, Totals{Turns: 1, Retries: 1}},
		"DSH's own retry":                {attempt(5) + retry(dshKey, "SERVER") + completed, Totals{Turns: 1}},
		"a user's unlimited policy":      {retry(`["always",500,10000,0.1]`, "AUTH") + completed, Totals{Turns: 1}},
		"a retry, and then a cancel":     {auth + cancelled, Totals{Turns: 1, Retries: 1}},
		"a retry, and then max-tokens":   {auth + `turn/end {"reason":{"kind":"max-tokens"}}`, Totals{Turns: 1, Retries: 1}},
		"an end that a plugin made up":   {`turn/end {"reason":{"kind":"paused"}}`, Totals{Turns: 1}},
		"a doubt":                        {attempt(5) + doubt + completed, Totals{Turns: 1, Retries: 1, WastedTokens: 5}},
		"a doubt under earlier rules":    {earlierDoubt + auth + completed, Totals{Turns: 1, Retries: 2}},
		"a failure, and then a doubt":    {auth + doubt + completed, Totals{Turns: 1, Rescued: 1, Retries: 2}},
		"a doubt, and then a failure":    {attempt(5) + doubt + attempt(30) + completed, Totals{Turns: 1, Retries: 1, WastedTokens: 30}},
		"a doubt each time":              {attempt(5) + doubt + attempt(30) + doubt + attempt(200) + nextStep + completed, Totals{Turns: 1, Retries: 2, WastedTokens: 230}},
		"a doubt in an earlier step":     {doubt + nextStep + auth + completed, Totals{Turns: 1, Rescued: 1, Retries: 2}},
		"no answer after a doubt":        {auth + doubt + mute + completed, Totals{Turns: 1, Unanswered: 1, Retries: 2}},
		"an answer after a doubt":        {doubt + said(thought+`,{"type":"text","text":"yes"}`) + completed, Totals{Turns: 1, Retries: 1}},
		"a call after a doubt":           {doubt + said(`{"type":"tool-call"}`) + completed, Totals{Turns: 1, Retries: 1}},
		"an answer in the next step":     {doubt + mute + nextStep + completed, Totals{Turns: 1, Retries: 1}},
		"a cancel after a doubt":         {doubt + mute + cancelled, Totals{Turns: 1, Retries: 1}},
		"no answer after a failure":      {auth + mute + completed, Totals{Turns: 1, Unanswered: 1, Retries: 1}},
		"no answer, and no retry":        {mute + completed, Totals{Turns: 1}},
		"a call that is no JSON":         {retry(ourKey, "INVALID_TOOL_ARGUMENTS") + completed, Totals{Turns: 1, Retries: 1}},
		"a content filter":               {failed("CONTENT_REFUSED"), Totals{Turns: 1, Unprotected: 1}},
		"retries in vain":                {attempt(5) + auth + attempt(30) + failed("AUTH"), Totals{Turns: 1, Exhausted: 1, Retries: 1, WastedTokens: 35}},
		"retries in an earlier step":     {auth + nextStep + attempt(5) + failed("AUTH"), Totals{Turns: 1, Unprotected: 1, Retries: 1}},
		"DSH's own retries in vain":      {retry(dshKey, "SERVER") + failed("SERVER"), Totals{Turns: 1, Unprotected: 1}},
		"a code with a status":           {failedWith(`"code":"NEW","status":418`), Totals{Turns: 1, Unprotected: 1}},
		"a status as a code":             {failed("HTTP_404"), Totals{Turns: 1, Unprotected: 1}},
		"an overflow":                    {failedWith(`"code":"CONTEXT_WINDOW_EXCEEDED","status":400`), Totals{Turns: 1, OtherErrors: 1}},
		"an account's 401":               {failedWith(`"code":"ACCOUNT_TOKEN_INVALID","status":401`), Totals{Turns: 1, OtherErrors: 1}},
		"a local fault":                  {failed("MISSING_CREDENTIAL"), Totals{Turns: 1, OtherErrors: 1}},
		"only compaction's retry":        {attempt(5) + completed, Totals{Turns: 1}},
		"usage below zero":               {attempt(-5) + auth, Totals{Retries: 1}},
		"half a character in a message":  {failedWith(`"code":"AUTH","message":"\ud83d"`), Totals{Turns: 1, Unprotected: 1}},
		"an event quoted by a tool call": {`tool/call {"arguments":{"type":"turn/end","data":{"reason":{"kind":"completed"}}}}`, Totals{}},
	} {
		if got := readOne(t, text(v4, begin+c.events)); got.Totals != c.want || got.Unreadable != 0 {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAForkCountsOnlyItsOwn(t *testing.T) {
	lost := begin + failed("AUTH")
	for name, log := range map[string]string{
		"by its mark":       text(forkV4, rescued+inherited+lost),
		"of a fork":         text(forkV4, rescued+inherited+rescued+inherited+lost),
		"reopened":          text(forkV4, rescued+inherited+lost+"session/end-seed {}"),
		"cut in mid-turn":   text(forkV4, begin+retry(ourKey, "AUTH")+inherited+`turn/end {"reason":{"kind":"forked"}}`+"\n"+lost),
		"by the first kind": text(`{"type":"session","version":0,"seedLength":4}`, rescued+lost),
	} {
		// The provider is logged only when it changes, so the fork has it from its parent.
		if got := readOne(t, log); got.Totals != (Totals{Turns: 1, Unprotected: 1}) || got.Lost[0].Provider != "p" || !got.LastRetry.IsZero() {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestACopyCountsOnce(t *testing.T) {
	named := func(id, events string) string { return text(`{"type":"session","version":4,"id":"`+id+`"}`, events) }
	shared := begin + attempt(5) + retry(ourKey, "AUTH") + completed + begin + failed("AUTH")
	got := read(t, home(t, map[string]string{
		"a/session.v4.jsonl":            named("a", shared+rescued),
		"a - Copy/session.v4.jsonl":     named("a", shared),
		"../moved/a/session.v4.jsonl":   named("a", shared+begin+nextStep+nextStep+completed),
		"at that time/session.v4.jsonl": named("b", begin+attempt(30)+retry(ourKey, "AUTH")+completed),
	}), start)
	want := Totals{Turns: 5, Rescued: 3, Unprotected: 1, Retries: 3, WastedTokens: 35}
	if got.Totals != want || len(got.Lost) != 1 || got.Failures[Cause{"p", "AUTH", 0}] != 4 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAClockThatWasAhead(t *testing.T) {
	got := read(t, home(t, map[string]string{
		"a/session.v4.jsonl": textFrom(start.AddDate(1, 0, 0), v4, rescued+begin+failed("QUOTA")),
		"b/session.v4.jsonl": text(v4, begin+failed("AUTH")),
	}), start)
	if got.Totals != (Totals{Turns: 1, Unprotected: 1}) || !got.LastRetry.IsZero() || len(got.Lost) != 1 || got.Ahead != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestFailuresByCause(t *testing.T) {
	bad := strings.Replace(retry(ourKey, "SERVER"), `"m"`, `"502: no"`, 1)
	got := readOne(t, text(v4, begin+retry(dshKey, "SERVER")+bad+bad+failedWith(`"code":"SERVER","status":502`)+
		`request/context {"provider":"api.example.com"}`+"\n"+begin+failed("AUTH")))
	if want := map[Cause]int{{"p", "SERVER", 0}: 1, {"p", "SERVER", 502}: 3, {hidden, "AUTH", 0}: 1}; !maps.Equal(got.Failures, want) {
		t.Errorf("got %v, want %v", got.Failures, want)
	}
}

func TestThePeriod(t *testing.T) {
	dir := home(t, map[string]string{"a/session.v4.jsonl": text(v4, rescued+rescued)})
	for since, want := range map[time.Duration]Totals{
		0:               {Turns: 2, Rescued: 2, Retries: 2},
		3 * time.Second: {Turns: 2, Rescued: 2, Retries: 1},
		4 * time.Second: {Turns: 1, Rescued: 1, Retries: 1},
		time.Minute:     {},
	} {
		if got := read(t, dir, start.Add(since)); got.Totals != want || got.Logs != 1 {
			t.Errorf("from %v on: got %+v, want %+v", since, got, want)
		}
	}
	// An old file is not even opened.
	dir = home(t, map[string]string{"a/session.v4.jsonl.zstd": "damaged"})
	if got := read(t, dir, start.Add(2*time.Hour)); got.Logs != 0 || got.Unreadable != 0 || got.Older != 1 {
		t.Errorf("of an old file: got %+v", got)
	}
}

func TestTheLatestLossesAreKept(t *testing.T) {
	files := map[string]string{}
	for i, name := range strings.Split("cgaebfd", "") {
		wait := strings.Repeat("todo/write {}\n", int(name[0]-'a'))
		files[string(rune('a'+i))+"/session.v4.jsonl"] = text(v4, `request/context {"provider":"`+name+`"}`+"\n"+begin+wait+attempt(0)+attempt(0)+failed("SERVER"))
	}
	got := read(t, home(t, files), start)
	var want []Loss
	outage := advise(failure{Code: "SERVER"}, "")
	for i, name := range strings.Split("gfedc", "") {
		lasted := time.Duration(9-i) * time.Second
		want = append(want, Loss{time.UnixMilli(start.Add(2*time.Second + lasted).UnixMilli()), Unprotected, Cause{name, "SERVER", 0}, outage, 2, lasted})
	}
	if got.Unprotected != 7 || !slices.Equal(got.Lost, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestNamesGiveNothingAway(t *testing.T) {
	for _, name := range []string{"deepseek-official", "硅基流动", "gpt-4.1", "my gateway", ""} {
		if got := SafeName(name); got != name {
			t.Errorf("the name %q became %q", name, got)
		}
	}
	for _, name := range []string{
		"https://gateway", "api.example.com", "例子.中国", "10.0.0.7", "localhost:8080", "fe80::1", `C:\Users\me`, "me@work", "sk-12345", "a1b2c3d4e5f6a1b2c3d4e5f6a1b2",
		"7e6b43bc-922b-4c2d-9d21-e18bd9afac2f", "ark-7E6B43BC-922B-4C2D-9D21-E18BD9AFAC2F", "7e6b43bc_922b_4c2d_9d21_e18bd9afac2f",
	} {
		if SafeName(name) != hidden || safeCode(name) != hidden {
			t.Errorf("%q is shown as %q and %q", name, SafeName(name), safeCode(name))
		}
	}
	if got := SafeName(strings.Repeat("长", 100)); got != strings.Repeat("长", 23)+hidden {
		t.Errorf("a long name became %q", got)
	}
	if got := safeCode("a whole sentence"); got != hidden {
		t.Errorf("a sentence for a code became %q", got)
	}
}
