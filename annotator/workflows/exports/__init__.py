"""What leaves a study: releases, copies with gold, and raters' workbooks."""
