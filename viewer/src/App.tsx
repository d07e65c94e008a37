import { LogIn, LogOut, Play } from "lucide-react";
import { Link, Route, Switch, useLocation, useSearch } from "wouter";

import { BrainsPage } from "./analysis/BrainsPage";
import { ComparePage } from "./analysis/ComparePage";
import { LeaderboardPage } from "./analysis/LeaderboardPage";
import { isMember, signOut, useSession } from "./api/session";
import { EnvironmentsProvider } from "./environments/useEnvironments";
import { EpisodePage } from "./episode/EpisodePage";
import { LaunchPage } from "./launch/LaunchPage";
import { PlayPage } from "./live/PlayPage";
import { WatchPage } from "./live/WatchPage";
import { HistoryPage } from "./runs/HistoryPage";
import { RunPage } from "./runs/RunPage";
import { SearchPage } from "./search/SearchPage";
import logoUrl from "./ui/logo.svg";
import { EmptyState, ErrorBoundary, QueryPlaceholder } from "./ui/notices";
import { SignInForm, SignInPage } from "./ui/SignInForm";

const NAVIGATION_LINKS = {
  "/": "Runs",
  "/leaderboard": "Leaderboard",
  "/compare": "Compare",
  "/brains": "Providers",
};

export function App() {
  const session = useSession();
  const [path] = useLocation();
  const search = useSearch();
  const isSignedIn = isMember(session.data);
  return (
    <>
      <a className="skip-link" href="#main">
        Skip to the page
      </a>
      <header className="site-header">
        <Link href="/" className="brand">
          <img src={logoUrl} alt="" width={26} height={26} />
          <span>Ender’s Bench</span>
        </Link>
        <nav aria-label="Sections">
          {Object.entries(NAVIGATION_LINKS).map(([href, label]) => (
            <Link key={href} href={href} aria-current={path === href ? "page" : undefined}>
              {label}
            </Link>
          ))}
        </nav>
        {isSignedIn ? (
          <button className="borderless" onClick={() => void signOut()} title="Sign out">
            {session.data?.role === "operator" ? "Operator" : "Signed in"} <LogOut aria-label="Sign out" />
          </button>
        ) : (
          <Link
            className="button borderless"
            href={`/sign-in?next=${encodeURIComponent(`${path}?${search}`)}`}
          >
            <LogIn /> Sign in
          </Link>
        )}
        <Link className="button primary" href="/launch">
          <Play /> Launch
        </Link>
      </header>
      <main id="main">
        {!session.data ? (
          <QueryPlaceholder query={session} />
        ) : session.data.private && !isSignedIn ? (
          <SignInForm reason="This site is private." />
        ) : (
          <ErrorBoundary key={path.split("/")[1]}>
            <EnvironmentsProvider>
              <Routes />
            </EnvironmentsProvider>
          </ErrorBoundary>
        )}
      </main>
    </>
  );
}

function Routes() {
  return (
    <Switch>
      <Route path="/" component={HistoryPage} />
      <Route path="/launch" component={LaunchPage} />
      <Route path="/runs/:id">{({ id }) => <RunPage key={id} runId={id} />}</Route>
      <Route path="/runs/:id/search">{({ id }) => <SearchPage key={id} runId={id} />}</Route>
      <Route path="/episodes/:id">{({ id }) => <EpisodePage episodeId={id} />}</Route>
      <Route path="/watch/:id">{({ id }) => <WatchPage key={id} episodeId={id} />}</Route>
      <Route path="/play/:id">{({ id }) => <PlayPage key={id} runId={id} />}</Route>
      <Route path="/leaderboard" component={LeaderboardPage} />
      <Route path="/compare" component={ComparePage} />
      <Route path="/brains" component={BrainsPage} />
      <Route path="/sign-in" component={SignInPage} />
      <Route>
        <EmptyState title="There is no such page">
          <Link href="/">See the runs</Link>
        </EmptyState>
      </Route>
    </Switch>
  );
}
