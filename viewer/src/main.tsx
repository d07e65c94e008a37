import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";

// Import the shared styles first, so that the environments' styles can override them.
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/pages.css";
import "./styles/results.css";
import "./styles/scene.css";
import "./styles/world.css";
import "./styles/timeline.css";
import "./styles/evidence.css";

import { queryClient } from "./api/client";
import { signInFromLink } from "./api/session";
import { App } from "./App";

void signInFromLink().finally(() =>
  createRoot(document.getElementById("root")!).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <App />
      </QueryClientProvider>
    </StrictMode>,
  ),
);
