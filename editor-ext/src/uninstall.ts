/** VS Code runs this one or two starts after a removal. It is for one made with no window open. */

import { retireAddress } from "./removal";

retireAddress();
