"""The stories of the simulated feed. Every location and event in it is fictional."""

# Hashtag: (subjects, details). Alternatives are separated by "|".
PROMINENT_STORIES = {
    "HarbourBridge": (
        "Harbour bridge closed|Harbour bridge closure|The harbour bridge is shut",
        "engineers found a cracked cable|traffic backed up for miles|ferries carry commuters across"
        "|inspection of the cables continues|drivers face long detours|repairs could take weeks",
    ),
    "CoastalStorm": (
        "Coastal storm warning|The storm reaches the coast|Coastal storm update",
        "gale force winds tonight|waves break over the seawall|sandbags handed out"
        "|trees blown down|forecasters expect a tidal surge|shelters open inland",
    ),
    "CupFinal": (
        "Cup final tonight|What a cup final|Rovers in the cup final",
        "penalty in extra time|the keeper saves again|a stunning volley from the striker"
        "|fans fill the stadium|the referee shows a red card|Rovers lift the trophy",
    ),
    "RailStrike": (
        "Rail strike begins|The rail strike goes on|Rail workers on strike",
        "trains cancelled on every line|the union rejects the pay offer|pickets outside stations"
        "|talks resume at noon|passengers stranded on platforms|replacement buses are packed",
    ),
    "SolarEclipse": (
        "Solar eclipse|Total solar eclipse|Watching the eclipse",
        "the moon covers the sun|wear proper glasses|the corona looks amazing"
        "|three minutes of darkness|clouds cleared for totality|telescopes line the hill",
    ),
    "PowerOutage": (
        "Power outage downtown|Huge power outage|The power outage spreads",
        "a substation caught fire|the grid operator apologises|hospitals run on generators"
        "|candles sold out|crews restore electricity|blackout hits thousands of homes",
    ),
    "JazzFestival": (
        "Jazz festival opens|At the jazz festival|Riverside jazz festival",
        "the saxophone solo was superb|a quartet on the main stage|tickets almost gone"
        "|the lineup is the best in years|dancing until midnight|a big band encore",
    ),
    "RocketLaunch": (
        "Rocket launch|The rocket launch is go|Lunar rocket launch",
        "countdown at ten minutes|liftoff confirmed|the booster lands upright"
        "|the probe reaches orbit|mission control cheers|fuelling is complete",
    ),
    "InterestRates": (
        "Interest rates rise|Central bank lifts interest rates|Interest rates decision",
        "mortgages get dearer|inflation stays stubborn|markets slide on the news"
        "|savers finally gain|economists expect another hike|bond yields jump",
    ),
    "ForestFire": (
        "Forest wildfire spreads|Wildfire on the ridge|The ridge wildfire",
        "villages evacuated|firefighters hold the line|smoke hangs over the valley"
        "|helicopters drop water|thousands of hectares burned|the blaze is half contained",
    ),
    "CityMarathon": (
        "City marathon|Running the city marathon|Marathon morning",
        "a new course record|runners cross the finish|blisters at mile twenty"
        "|crowds cheer the last stretch|a personal best|medals for every finisher",
    ),
    "DataBreach": (
        "Airline data breach|Massive data breach|The data breach widens",
        "passwords leaked online|hackers demand a ransom|customers told to reset accounts"
        "|the regulator opens an inquiry|passport numbers exposed|servers taken offline",
    ),
    "PandaCub": (
        "Panda cub born at the zoo|The zoo's panda cub|Baby panda cub",
        "keepers share the first photos|mother and cub are healthy|vote for a name"
        "|it weighs a hundred grams|bamboo cake to celebrate|visitors queue for a glimpse",
    ),
    "MayoralElection": (
        "Mayoral election|Mayoral election results|The election for mayor",
        "turnout is the highest in decades|ballots are being recounted|polls close at ten"
        "|the incumbent concedes|a margin of two hundred votes|candidates await the count",
    ),
    "FluVaccine": (
        "Flu vaccine rollout|Free flu vaccine|New flu vaccine",
        "clinics open on weekends|pharmacies take bookings|doses run short"
        "|nurses visit care homes|trials show strong protection|pensioners get priority",
    ),
    "FoldingPhone": (
        "Folding phone unveiled|The new folding phone|Folding phone review",
        "the hinge feels solid|battery lasts two days|preorders open Friday"
        "|a crease in the screen|three cameras on the back|the price is steep",
    ),
    "MuseumHeist": (
        "Museum heist|Overnight museum heist|The museum heist",
        "three paintings stolen|thieves came through a skylight|detectives study the footage"
        "|alarms never sounded|a reward is offered|the gallery stays sealed",
    ),
    "ChessChampionship": (
        "Chess championship|World chess championship|Chess championship game nine",
        "a daring queen sacrifice|the challenger blunders a rook|drawn after six hours"
        "|checkmate in the endgame|grandmasters are baffled|tiebreaks loom",
    ),
}

# The same form. Each instance of a rare story has its own {town} and {person}.
RARE_STORIES = {
    "Ferry": (
        "{town} ferry runs aground|Ferry stuck off {town}|The {town} ferry|Boat aground at {town}",
        "passengers stranded on deck|captain {person} blames the fog|tugs wait for the tide"
        "|lifeboats are alongside|a hole in the hull|crossings cancelled|{person} stays aboard",
    ),
    "Sinkhole": (
        "Sinkhole opens in {town}|{town} sinkhole|Road collapses in {town}|Huge hole in {town}",
        "a parked van fell in|engineer {person} suspects an old mine|homes evacuated"
        "|the street is closed|it is ten metres deep|a pipe has burst|{person} says it may grow",
    ),
    "Whale": (
        "Whale stranded at {town}|{town} whale rescue|Humpback on {town} beach|The {town} whale",
        "volunteers keep it wet|vet {person} is hopeful|high tide is at six|crowds told to go"
        "|tangled in fishing rope|it swam free at last|{person} thinks it is a calf",
    ),
    "Library": (
        "{town} library to close|Save {town} library|Library cuts in {town}|{town} library protest",
        "the council votes tonight|author {person} joins the campaign|a petition is going round"
        "|readers stage a sit-in|the budget falls short|{person} calls it vandalism",
    ),
    "Bakery": (
        "Fire at {town} bakery|{town} bakery blaze|Bakery burns in {town}|The {town} bakery fire",
        "an oven was left on|owner {person} vows to rebuild|smoke over the market|the roof is gone"
        "|firefighters saved the flats|neighbours raise funds|{person} escaped unhurt",
    ),
    "Coins": (
        "Roman coins found in {town}|{town} treasure|The {town} hoard|Gold dug up near {town}",
        "farmer {person} hit a clay pot|the museum wants them|archaeologists seal the field"
        "|buried for centuries|a detector beeped twice|{person} may get a reward",
    ),
    "Coach": (
        "{town} sack coach {person}|{person} leaves {town}|{town} manager fired|{person} is out",
        "six defeats in a row|fans blame the board|relegation looms|the assistant takes over"
        "|a row with the striker|the {town} squad was told at training|his contract is paid off",
    ),
    "Water": (
        "Boil water notice in {town}|{town} tap water unsafe|Brown water in {town}|{town} water",
        "bacteria in the reservoir|bottles sold out|inspector {person} orders tests|schools closed"
        "|tankers at the square|a filter failed|{person} apologises to residents",
    ),
    "Hiker": (
        "Hiker missing near {town}|Search for {person}|{town} mountain rescue|{person} is missing",
        "dogs search the ridge|a rucksack was found|helicopters grounded by snow|police appeal"
        "|last seen above {town}|the family waits for news|volunteers comb the valley",
    ),
    "Meteor": (
        "Meteor over {town}|{town} fireball|Green flash above {town}|Meteorite lands in {town}",
        "a boom shook the windows|astronomer {person} wants footage|doorbell cameras caught it"
        "|fragments in a garden|brighter than the moon|{person} is tracing its orbit",
    ),
    "Factory": (
        "{town} factory to shut|Layoffs at {town} plant|{town} job losses|The {town} factory",
        "four hundred jobs go|the union demands talks|director {person} blames energy costs"
        "|workers heard by email|production moves abroad|{person} rules out a buyer",
    ),
    "Wolf": (
        "Wolf escapes {town} zoo|Wolf loose in {town}|The {town} wolf|Wolf spotted near {town}",
        "keeper {person} urges calm|a tree broke the fence|pets kept indoors|tracks by the canal"
        "|drones scan the woods|caught with a dart|{person} says she is shy",
    ),
    "Lottery": (
        "{town} lottery winner|Jackpot won in {town}|{person} wins the lottery|{town} jackpot",
        "the ticket was in a coat|nurse {person} will keep working|nine million to spend"
        "|the same numbers for years|champagne at the corner shop|half goes to charity",
    ),
    "Tram": (
        "Tram derails in {town}|{town} tram crash|Tram off the rails at {town}|The {town} tram",
        "driver {person} is questioned|brakes may have failed|five slightly injured|long delays"
        "|a crane lifts the carriage|replacement buses run|{person} says the signal was green",
    ),
    "Mural": (
        "New mural in {town}|{town} mural row|{person} paints {town} wall|The {town} mural",
        "artist {person} worked overnight|the council wants it removed|a giant blue heron"
        "|visitors queue for photos|already sprayed with graffiti|a gallery made an offer",
    ),
    "Quake": (
        "Earthquake shakes {town}|{town} tremor|Small quake near {town}|The {town} earthquake",
        "magnitude four|geologist {person} expects aftershocks|chimneys cracked|nobody is hurt"
        "|plates fell off shelves|the dam is being inspected|{person} points to an old fault",
    ),
}

PREFIXES = "||||||Breaking: |Wow. |Just in: |Update: |Unbelievable. |Latest: "
