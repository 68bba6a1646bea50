import { serve } from "../verify/node/pool.js";
import { prepareJob } from "./batch.js";

serve(prepareJob);
