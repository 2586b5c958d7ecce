package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JavaScript writes half a surrogate pair where a stream was cut in a character.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// A parser hands the lines of one log to a counter, and notes what it cannot.
type parser struct {
	counter
	header header
	event  event
	// later is true for a format that no known release writes.
	later bool
	// broken: a line was no JSON. strange: one was, and differs from what we know.
	broken, strange bool
	// begun: the first line was seen. ended: so was the end of a turn.
	begun, ended bool
	// inTurn: the first turn has started. stray: an event has no place before that turn's end.
	inTurn, stray bool
	// inheriting is true until a fork's own events start.
	inheriting bool
}

func newParser(log logFile, period *period) *parser {
	return &parser{counter: counter{period: period, conversation: log.path}, later: log.format > knownFormat}
}

// summarize reads one log.
func summarize(ctx context.Context, lines *lineReader, log logFile, period *period) Summary {
	if log.foreign {
		return Summary{Logs: 1, Unknown: 1}
	}
	p := newParser(log, period)
	torn := lines.read(ctx, log, p.wanted, p.use) != nil

	// If no turn ends though one should have, a later format has other names for them.
	differs := p.strange || !torn && (p.inheriting || p.stray && !p.ended || p.begun && p.header.Type != "session")
	if differs && p.later {
		return Summary{Logs: 1, Unknown: 1}
	}
	sum := p.sum
	if p.inheriting || p.header.Type != "session" {
		// Nothing tells this log's own events from its parent's.
		return Summary{Logs: 1, Unreadable: 1}
	}
	sum.Logs = 1
	if torn || p.broken || p.strange {
		sum.Unreadable = 1
	}
	return sum
}

// typeAtStart returns a line's type if that comes first, as DSH writes it. This
// is what spares nearly all of a log from being parsed.
func typeAtStart(line []byte) (name []byte, ok bool) {
	if line, ok = bytes.CutPrefix(line, []byte(`{"type":"`)); ok {
		name, _, ok = bytes.Cut(line, []byte(`"`))
	}
	return name, ok
}

// wanted says by its start whether a line may count.
func (p *parser) wanted(start []byte) bool {
	name, ok := typeAtStart(start)
	if !ok || !p.begun {
		return len(bytes.TrimSpace(start)) > 0
	}
	if string(name) == "assistant/chunk" {
		return bytes.Contains(start, []byte(`"usage"`)) || bytes.Contains(start, []byte(`"finish"`))
	}
	return p.counts(name)
}

// setting matches the types of event that a conversation has before anything is said.
var setting = regexp.MustCompile(`^(permission|sandbox|approval|agent|agent-preset|model|session|subagent|working-directory|plan|command)/`)

// watch looks for signs that a later format has renamed events.
func (p *parser) watch(name string) {
	switch {
	case strings.Contains(name, "retry") && name != "llm/retry" && name != "llm/retry-started":
		// Each retried turn would seem unprotected.
		p.strange = true
	case p.inTurn:
		p.stray = p.stray || strings.HasPrefix(name, "turn/")
	case name == "turn/start":
		p.inTurn = true
	default:
		p.stray = p.stray || !setting.MatchString(name)
	}
}

// counts reports whether events of a type count.
func (p *parser) counts(name []byte) bool {
	if p.later {
		p.watch(string(name))
	}
	switch string(name) {
	case "assistant/message":
		return p.step.retries > 0
	case "turn/start", "turn/end", "step/start", "llm/retry", "assistant/attempt", "assistant/chunk",
		"compaction/end", "request/context", "session/end-seed":
		return true
	}
	return false
}

func (p *parser) use(line []byte) {
	if !p.begun {
		p.begun = true
		p.decode(bytes.TrimPrefix(line, []byte("\uFEFF")), &p.header)
		p.inheriting = p.header.IsSeeded
		p.conversation = cmp.Or(p.header.ID, p.conversation)
		p.later = p.later || p.header.Version > knownFormat
		return
	}
	if _, ok := typeAtStart(line); !ok {
		// Events of other types use the same names for other things.
		var only struct {
			Type string `json:"type"`
		}
		if !p.decode(line, &only) || !p.counts([]byte(only.Type)) {
			return
		}
	}
	e := &p.event
	*e = event{}
	switch {
	case !p.decode(line, e):
	case !e.understood(p.later):
		p.strange = true
	case e.Type == "session/end-seed" && e.Data.Inherited:
		// A fork of a fork has several, and only the last is its own.
		p.inheriting = false
		p.forget()
	default:
		p.ended = p.ended || e.Type == "turn/end"
		p.count(e)
		if e.Seq < p.header.SeedLength {
			p.forget()
		}
	}
}

func (p *parser) decode(line []byte, into any) bool {
	err := json.Unmarshal(line, into, lenient)
	if _, syntax := errors.AsType[*jsontext.SyntacticError](err); syntax {
		p.broken = true
	} else if err != nil {
		p.strange = true
	}
	return err == nil
}
