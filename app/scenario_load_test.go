package app

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"time"
)

// The commands that put the server under load.

// thread posts comments that are a minute old. In the text and the login, {n} stands for each one's number.
func (s *scenario) thread(args []string) {
	var flags flag.FlagSet
	by := flags.String("by", s.pull.author, "")
	padding := flags.Int("pad", 0, "")
	args = s.parse(&flags, args, 2, 2)
	body := s.text(args[1]) + "\n" + strings.Repeat("x", *padding)
	s.hub.Advance(-time.Minute)
	defer s.hub.Advance(time.Minute)
	for i := range s.number(args[0]) {
		numbered := strings.NewReplacer("{n}", fmt.Sprint(i))
		s.commentID = s.pull.AddComment(s.hub.User(numbered.Replace(*by)), numbered.Replace(body))
	}
}

// wrote makes the installation's paced writes so many, all made so long ago.
func (s *scenario) wrote(args []string) {
	args = s.arguments(args, 2, 2)
	age, err := time.ParseDuration(args[1])
	s.ts.Check(err)
	ctx := context.Background()
	s.ts.Check(s.server.db.Expire(ctx, time.Now().Add(3*time.Hour), s.server.settings.Retention))
	for range s.number(args[0]) {
		s.ts.Check(s.server.db.Writes.Add(ctx, s.repo.Installation.ID, time.Now().Add(-age)))
	}
}
